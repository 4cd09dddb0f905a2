"""The base classes of what the API reads and answers. Their docstrings and descriptions are its documentation."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

RowId = Annotated[int, Field(ge=1, lt=2**63)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Query(BaseModel):
    # A misspelt filter would otherwise match everything.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these parameters that have a value, ready for `filter`."""
        return self.model_dump(mode="json", include=set(names), exclude_none=True)


def _leave_open(schema: dict[str, Any]) -> None:
    """Lets an answer's schema allow further fields, so that a client made today goes on working."""
    schema.pop("additionalProperties", None)


class Resource(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        from_attributes=True,
        json_schema_extra=_leave_open,
        json_schema_serialization_defaults_required=True,  # every field is always in the answer, null or not
    )

    @classmethod
    def of(cls, row: object, **fields: Any) -> Self:
        """Makes one from a row. The fields that are not given are its attributes of the same names."""
        return cls(**{name: getattr(row, name) for name in cls.model_fields.keys() - fields.keys()}, **fields)
