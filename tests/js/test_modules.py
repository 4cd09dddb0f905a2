"""Runs the editor's own tests, `*.test.mjs`, on the Node that comes with Playwright."""

import subprocess
from pathlib import Path

import playwright

NODE = Path(playwright.__file__).parent / "driver" / "node"


def test_the_editors_pure_modules():
    files = sorted(Path(__file__).parent.glob("*.test.mjs"))
    assert files
    result = subprocess.run([NODE, "--test", "--test-isolation=none", *files], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
