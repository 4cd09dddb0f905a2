import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_template_and_static_file(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    needed = [path for folder in ("templates", "static") for path in (ROOT / "labeler" / folder).rglob("*.*")]
    assert len(needed) > 50
    assert {path.relative_to(ROOT).as_posix() for path in needed} <= packed
