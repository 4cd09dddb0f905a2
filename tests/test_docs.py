"""The manual's links lead somewhere, and its commands exist."""

import re
import shlex
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from labeler.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_command_is_listed_by_help_and_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert {name for name, app in get_commands().items() if app.startswith("labeler.")} == set(COMMANDS)
    assert [name for name in COMMANDS if f"truemark {name}" not in manual] == []


def test_the_examples_use_only_flags_that_exist():
    # Those of CONTRIBUTING.md use what its examples add.
    manual = "".join(page.read_text() for page in PAGES if page.stem != "CONTRIBUTING").replace("\\\n", " ")
    examples = [line for line in re.findall(r"^    truemark (.+)", manual, re.MULTILINE) if "[" not in line]
    assert len(examples) > 20
    for example in examples:
        name, *words = shlex.split(example, comments=True)
        load_command_class(get_commands()[name], name).create_parser("truemark", name).parse_args(words)
