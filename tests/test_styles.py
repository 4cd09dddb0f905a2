"""Browser tests run in Chromium, so what only Safari needs is checked by reading."""

import re
from pathlib import Path


def test_whatever_cannot_be_selected_cannot_be_in_safari_either():
    sheets = (Path(__file__).parents[1] / "labeler/static/css").glob("*.css")
    rules = [rule for sheet in sheets for rule in re.findall(r"[^{}]+\{[^{}]*user-select[^{}]*\}", sheet.read_text())]
    assert rules
    assert [rule for rule in rules if "-webkit-user-select" not in rule] == []
