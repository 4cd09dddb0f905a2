"""COCO's ids. They are kept, so that an export and a model's results mean the same by them as the file did."""

import re
from typing import Any

from django.db import transaction

from judging.errors import Refused
from judging.json_text import check_storable
from labeler.datasets.labels import lock_project, put_in_list, rename_label, rows_named
from labeler.datasets.models import Label
from labeler.exchange.documents import Document

OWN_IDS = 1_000_000_000  # where our image ids start, so that results for someone else's never match them by chance


def id_key(value: Any) -> str:
    """1, 1.0 and "1" are one id."""
    if type(value) is int:
        return str(value)
    return ascii(int(value) if isinstance(value, float) and value.is_integer() else value).strip("'")[:300]


def place_of(entry: dict[str, Any], place: str) -> str:
    return f"annotation {id_key(entry['id'])}" if "id" in entry else place


def unnamed(key: str) -> str:
    return f"category {key}"


def adopt_categories(document: Document, categories: list[dict[str, Any]]) -> dict[str, str]:
    """Makes a label of each. Returns their names by id."""
    check_storable(categories)
    names: dict[str, str] = {}
    for category in categories:
        key = id_key(category.get("id"))
        name = str(category.get("name") or unnamed(key))
        if names.setdefault(key, name) != name:
            raise Refused(f"the categories {names[key]!r} and {name!r} have the same id, {key}")
    if not document.options.dry_run:
        numbered = [c for c in categories if re.fullmatch(r"\d{1,15}", id_key(c.get("id")))]
        _keep_ids(document, {int(id_key(category["id"])): category for category in numbered}, names)
    return names


@transaction.atomic
def _keep_ids(document: Document, categories: dict[int, dict[str, Any]], names: dict[str, str]) -> None:
    project_id = document.job.project_id
    lock_project(project_id)
    known = Label.objects.filter(project=project_id, category__isnull=False)
    for label in known.filter(merged_into=None, name__startswith=unnamed("")):  # results came before these names
        key = label.name.removeprefix(unnamed(""))
        if names.get(key, label.name) != label.name:
            Label.objects.filter(pk=label.pk).update(category=None)
            label.refresh_from_db()
            rename_label(label, names[key])
    taken = {category["id"] for category in known.values_list("category", flat=True) if category}
    labels = rows_named(Label, project_id, (names[str(number)] for number in sorted(categories)))
    put_in_list(labels.values())
    for number, category in sorted(categories.items()):
        label = labels[names[str(number)]]
        if label.category is None and number not in taken:
            label.category = {key: value for key, value in category.items() if key != "name"} | {"id": number}
            label.save(update_fields=["category"])
        elif label.category is None or label.category["id"] != number:
            document.left_out["category ids that clash with earlier ones, which exports go on using"] += 1
