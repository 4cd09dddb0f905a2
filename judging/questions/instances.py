"""One row of a Trace data set: a question, and its truth if it has one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from judging.errors import Refused
from judging.geometry import Size
from judging.json_text import parse_json
from judging.marks import Mark
from judging.questions.answers import answer_text, same_answer
from judging.questions.witnesses import TYPES, Groups, WitnessType

Row = dict[str, Any]

COUNT_FINDING = "count-differs"
STRUCTURED = ("answer_gt", "annotation_gt", "reward_contract", "trace_ref", "prompt_variants")  # JSON text in Parquet
IMAGE_TOKEN = "<image>"
ABOUT_FORMAT = re.compile(r'"(?:answer|annotation)"|\bJSON\b')
ABOUT_COUNTING = re.compile(r"(?<![a-z])count(?![a-z])|how many", re.IGNORECASE)


@dataclass(frozen=True)
class Truth:
    answer: str
    witnesses: Groups  # in pixels


@dataclass(frozen=True)
class Instance:
    row: Row
    answer_type: str
    witness_type: WitnessType
    truth: Truth | None

    @property
    def id(self) -> str:
        return str(self.row["instance_id"])

    @property
    def task(self) -> str:
        return str(self.row.get("task") or "")

    @property
    def query(self) -> str:
        return str(self.row.get("query_id") or "")

    @property
    def prompt(self) -> str:
        # A data set made for training on answers alone keeps the whole prompt elsewhere.
        whole = (self.row.get("prompt_variants") or {}).get("answer_and_annotation")
        prompt = whole or self.row.get("prompt_answer_and_annotation") or self.row.get("prompt") or ""
        return str(prompt).replace(IMAGE_TOKEN, "").strip()

    @property
    def text(self) -> str:
        """The prompt without its lines on how to write JSON, which neither the editor nor a route needs."""
        first, *rest = self.prompt.split("\n")
        end = next((number for number, line in enumerate(rest) if ABOUT_FORMAT.search(line)), len(rest))
        return "\n".join([first, *rest[:end]]).strip()

    def wanted(self, field: str) -> str:
        """What the prompt says should go in `answer` or `annotation`."""
        found = re.search(rf'set "?{field}"? to (.+)', self.prompt, re.IGNORECASE)
        return found[1] if found else ""

    @property
    def is_count(self) -> bool:
        """Whether the answer is the number of its witnesses. A sum or a length may have a set of them too."""
        if self.answer_type != "integer" or self.witness_type.form != "set":
            return False
        if self.truth and not same_answer(self.truth.answer, sum(map(len, self.truth.witnesses.values()))):
            return False
        return bool(ABOUT_COUNTING.search(f"{self.task} {self.query} {self.text}"))

    def miscounts(self, answer: str, marks: Iterable[Mark]) -> bool:
        return bool(answer) and self.is_count and not same_answer(answer, sum(map(self.witness_type.holds, marks)))

    def true_marks(self, size: Size) -> list[Mark]:
        return self.witness_type.pixels_to_marks(self.truth.witnesses, size) if self.truth else []


def is_instance(row: Row) -> bool:
    return row.keys() >= {"instance_id", "images"} and bool(row.keys() & {"answer_gt", "reward_contract"})


def read_instance(given: Any) -> Instance:
    """Takes a row of any of the three forms. One with no `value` in `answer_gt` is a question with no truth."""
    if not isinstance(given, Mapping):
        raise Refused("a row should be a JSON object")
    if not isinstance(given.get("instance_id"), str | int) or given["instance_id"] == "":
        raise Refused("it has no instance_id")
    row = dict(given) | {name: _structured(name, given[name]) for name in STRUCTURED if given.get(name)}
    answer_type, witness_name = _type_of(row, "answer"), _type_of(row, "annotation")
    if witness_name not in TYPES:
        raise Refused(f"the annotation type {witness_name!r:.60} is not one of {', '.join(TYPES)}")
    witness_type, truth = TYPES[witness_name], None
    if (answer := (row.get("answer_gt") or {}).get("value")) is not None:
        try:
            truth = Truth(answer_text(answer), witness_type.read((row.get("annotation_gt") or {}).get("value")))
        except Refused as error:
            raise Refused(f"annotation_gt: {error}") from None
    return Instance(row, answer_type, witness_type, truth)


def _structured(name: str, value: Any) -> Row:
    try:
        value = parse_json(value) if isinstance(value, str) else value
    except Refused as error:
        raise Refused(f"{name}: {error}") from None
    if not isinstance(value, dict):
        raise Refused(f"{name} should be a JSON object")
    return value


def _type_of(row: Row, field: str) -> str:
    for part in (row.get(f"{field}_gt"), (row.get("reward_contract") or {}).get(field)):
        if isinstance(part, dict) and isinstance(part.get("type"), str):
            return str(part["type"])
    raise Refused(f"neither {field}_gt nor reward_contract gives the {field}'s type")
