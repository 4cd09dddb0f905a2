"""What a project says about itself, through the API and its exports."""

import csv
import hashlib
import io
import json
from pathlib import Path

from django.test import Client

from tests.api.conftest import Script
from tests.build import export

STORED = Path(__file__).with_name("stored")
PASSWORD = "only for this test"
LISTS = ("members/", "labels/", "marks/", "verdicts/", "disputes/", "catalogue/", "gold/", "questions/", "queues/")
LISTS += ("learned-models/", "loop/", "assignments/", "approval-rules/", "threads/", "suspects/", "image-tags/")
ABOUT_EACH = {
    "images/": ("", "history/", "annotations/", "takes/", "files/original/"),
    "jobs/": ("items/", "calls/"),
    "clips/": ("", "frames/"),
    "certificates/": ("",),
    "versions/": ("", "images/"),
}
EXPORTS = {"fx": False, "strap": False, "coco": True, "trace": True, "verdicts": True}  # and whether of all marks
READERS = {
    ".json": json.loads,
    ".jsonl": lambda data: [json.loads(line) for line in data.splitlines()],
    ".csv": lambda data: list(csv.DictReader(io.StringIO(data.decode("utf-8-sig")))),
}


def script_with(token):
    return Script(Client(headers={"Authorization": f"Token {token}"}))


def answers(api):
    def ask(path):
        response = api.send("GET", path)
        assert response.status_code == 200, path
        if "json" not in response["Content-Type"]:
            return hashlib.sha256(response.getvalue()).hexdigest()
        return api.all(path) if "results" in response.json() else response.json()

    found = {path: ask(path) for path in ("", "pipeline/", *LISTS, *ABOUT_EACH)}
    paths = [f"{kind}{one['id']}/{part}" for kind, parts in ABOUT_EACH.items() for one in found[kind] for part in parts]
    return found | {path: ask(path) for path in paths}


def exports(project, formats=EXPORTS):
    made = {format: export(project, format, everything=EXPORTS[format]) for format in formats}
    if project.versions.filter(name="stored").exists():
        made["fx of a version"] = export(project, "fx", everything=True, from_version="stored")
    return {
        f"{format}: {name}": READERS[Path(name).suffix](data)
        for format, files in made.items()
        for name, data in files.items()
        if Path(name).suffix in READERS and name != "manifest.json"
    }


def lost(then, now, place=""):
    """Where `now` lacks anything in `then`, or differs from it. New keys are no loss."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from lost(value, now[key], f"{place} {key}") if key in now else [f"{place} {key} is gone"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from lost(*pair, f"{place} {number}")
    elif then != now:
        yield f"{place} was {then!r}, and is {now!r}"
