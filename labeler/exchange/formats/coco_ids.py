"""COCO's ids. They are kept, so that an export and a model's results mean the same by them as the file did."""

import re
from collections.abc import Collection
from typing import Any

from django.db import transaction

from judging.errors import Refused
from judging.json_text import check_storable
from labeler.datasets.labels import lock_project, put_in_list, rename_label, rows_named
from labeler.datasets.models import Label
from labeler.exchange.imports.documents import Document

PLACEHOLDER = re.compile(r"_*(background|bg|ignore|n/a)_*", re.IGNORECASE)


def id_key(value: Any) -> str:
    """1, 1.0 and "1" are one id."""
    if type(value) is int:
        return str(value)
    return ascii(int(value) if isinstance(value, float) and value.is_integer() else value).strip("'")[:300]


def place_of(entry: dict[str, Any], place: str) -> str:
    return f"annotation {id_key(entry['id'])}" if "id" in entry else place


def unnamed(key: str) -> str:
    return f"category {key}"


def adopt_categories(
    document: Document, categories: list[dict[str, Any]], used: Collection[str] = ()
) -> dict[str, str]:
    """Makes a label of each but the placeholders. Returns their names by id. `used` has the ids that objects have."""
    check_storable(categories)
    names: dict[str, str] = {}
    for category in categories:
        key = id_key(category.get("id"))
        name = str(category.get("name") or unnamed(key))
        if names.setdefault(key, name) != name:
            raise Refused(f"the categories {names[key]!r} and {name!r} have the same id, {key}")
    parents = {
        str(one.get("supercategory")) for one in categories if str(one.get("supercategory")).casefold() != "none"
    }
    classes = [one for one in categories if id_key(one.get("id")) in used or not _is_placeholder(one, parents)]
    if len(classes) < len(categories):
        unused = ", ".join(f"“{one.get('name')!s:.40}”" for one in categories if one not in classes)
        document.notes[f"{unused} taken for a placeholder, since no object has it"] = 1
    if not document.options.dry_run:
        numbered = [c for c in classes if re.fullmatch(r"\d{1,15}", id_key(c.get("id")))]
        _keep_ids(document, {int(id_key(category["id"])): category for category in numbered}, names)
    return names


def _is_placeholder(category: dict[str, Any], parents: set[str]) -> bool:
    """Roboflow lists a root above the classes, and other tools a background before them."""
    name, above = str(category.get("name")), category.get("supercategory")
    is_root = name in parents and (
        str(above).casefold() == "none" or (above == "" and id_key(category.get("id")) == "0")
    )
    return is_root or (id_key(category.get("id")) in ("0", "-1") and PLACEHOLDER.fullmatch(name) is not None)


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
            is_known = any(
                one.category and one.category["id"] == number for one in known if one.current == label.current
            )
            document.left_out["category ids that clash with earlier ones, which exports go on using"] += not is_known
    own = Label.objects.filter(project=project_id, category=None, merged_into=None, is_listed=True)
    displaced = own.filter(number__in=categories.keys() - taken).count()
    document.left_out["the ids that earlier labels had in COCO exports, since this file uses them"] += displaced
