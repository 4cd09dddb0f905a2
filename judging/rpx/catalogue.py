"""Reads what RPX's catalogue, questionnaires and object rows say about objects."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field

from judging.errors import Refused
from judging.rpx.mapping import PLACEHOLDER, Name, SourceId, checked
from judging.rpx.prompts import prompt_text

# The first pattern found in a question says what its answers are. Names come from the catalogue alone.
QUESTIONS = {
    "made of": "materials",
    "used for": "functions",
    "color": "colors",
    "colour": "colors",
    "category": "categories",
}
ATTRIBUTES = tuple(dict.fromkeys(QUESTIONS.values()))


def _not_reserved(source_id: str) -> str:
    if source_id == PLACEHOLDER.id:
        raise ValueError("this id is kept for masks that were given no identity")
    return source_id


Answers = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


def _column(*names: str, **limits: Any) -> Any:
    return Field(None, validation_alias=AliasChoices(*names), **limits)


class Facts(BaseModel):
    """What one file says about one object. Each says only part, and None is what it leaves unsaid."""

    source_id: Annotated[SourceId, AfterValidator(_not_reserved)] = Field(validation_alias="source_catalog_id")
    name: Name | None = _column("object_name", "canonical_name")
    object_id: str | None = None
    global_id: int | None = _column("global_object_id", ge=0, lt=2**31)
    questionnaire_path: str | None = None
    data_path: str | None = _column("sos_data_path", "sos_path")
    revision: str | None = _column("catalog_revision")
    colors: Answers | None = _column("colors_raw")
    materials: Answers | None = _column("materials_raw")
    functions: Answers | None = _column("functions_raw")
    categories: Answers | None = _column("categories_raw")

    @property
    def prompt(self) -> str:
        return prompt_text(self.name or "", self.colors or [])


class _Questionnaire(BaseModel):
    questions: dict[str, Answers]


def is_catalogue(document: Any) -> bool:
    objects = document.get("objects") if isinstance(document, dict) else None
    return isinstance(objects, list) and any(isinstance(one, dict) and "source_catalog_id" in one for one in objects)


def is_questionnaire(document: Any) -> bool:
    return isinstance(document, dict) and "questions" in document and "object_id" in document


def read_catalogue(document: dict[str, Any]) -> list[Facts]:
    return read_objects((f"objects[{number}]", entry) for number, entry in enumerate(document["objects"]))


def read_objects(entries: Iterable[tuple[str, Any]]) -> list[Facts]:
    """Each entry comes with its place in the file."""
    objects = [checked(Facts, entry, place) for place, entry in entries]
    if repeated := [source_id for source_id, count in Counter(one.source_id for one in objects).items() if count > 1]:
        raise Refused(f"two objects have the source_catalog_id {repeated[0]!r}")
    return objects


def read_questionnaire(document: dict[str, Any]) -> Facts:
    answers: dict[str, list[str]] = {}
    for question, given in checked(_Questionnaire, document).questions.items():
        if attribute := next((name for pattern, name in QUESTIONS.items() if pattern in question.lower()), None):
            answers.setdefault(attribute, []).extend(given)
    return checked(Facts, document).model_copy(update=answers)
