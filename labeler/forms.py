"""Reads small forms, whose errors become a `Refused`."""

from typing import Any

from django.forms import BaseForm
from django.http import QueryDict

from judging.errors import Refused


def cleaned(form: BaseForm, *, by_name: bool = False) -> dict[str, Any]:
    """The values of a small form that has no page of its own to show errors on.

    A refusal names a field by its label, or `by_name` as a script knows it.
    """
    if form.is_valid():
        return form.cleaned_data
    problems = (
        f"{name if by_name else form[name].label}: {errors[0]}" if name in form.fields else str(errors[0])
        for name, errors in form.errors.items()
    )
    raise Refused(" ".join(problems))


def ids_in(data: QueryDict, name: str) -> list[int]:
    return [int(value) for value in data.getlist(name) if value.isdecimal() and len(value) < 19]
