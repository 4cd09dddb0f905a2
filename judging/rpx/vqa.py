"""RPX's table of attribute questions. It only cross-checks the catalogue, and never adds to it."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Json

from judging.rpx.mapping import SourceId, checked

VQA_TABLE = "vqa/attribute.parquet"


class _Question(BaseModel):
    target_oid: SourceId | None = None
    answer_oids: list[SourceId] | Json[list[SourceId] | None] | None = None


def is_question(row: dict[str, Any]) -> bool:
    return row.keys() >= _Question.model_fields.keys()


def ids_asked_about(rows: Iterable[tuple[str, Any]]) -> set[str]:
    """Each row comes with its place in the file."""
    questions = (checked(_Question, row, place) for place, row in rows)
    return {found for one in questions for found in (one.target_oid, *(one.answer_oids or ())) if found}
