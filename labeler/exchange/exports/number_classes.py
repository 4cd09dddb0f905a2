"""Numbers for labels, which formats made for training need. They are the same in every export of a project."""

from functools import cached_property
from typing import Any

from judging.strap.convert import UNNAMED
from labeler.datasets.labels import parents_among
from labeler.datasets.models import Label, StoredMark
from labeler.exchange.exports.sources import Source

UNLABELLED = 1_000_000  # where the ids of marks with no label start, clear of those of labels
DISPLACED = 10_000_000


class Classes:
    """The project's labels in the order that they were added. A merged one keeps its place, so that no other moves.

    Marks with no label add their tags at the end.
    """

    def __init__(self, source: Source) -> None:
        labels = [label for label in source.labels if label.name]
        self._source, self.labels = source, labels
        self._taken = {label.category["id"] for label in labels if label.category}
        self.categories: dict[int, dict[str, Any]] = {}  # by id: those of a COCO file, and those that are used
        self._indices: dict[str, int] = {}
        self._used: dict[int, int] = {}  # each label's category, since every mark asks
        self.by_id = {self._id_of(label): label.current.name for label in labels}
        numbered = sorted(
            (one for one in labels if one.class_number is not None), key=lambda one: one.class_number or 0
        )
        for label in numbered:
            while len(self._indices) < (label.class_number or 0):  # a deleted label's
                self._indices[f"unused {len(self._indices)}"] = len(self._indices)
            self._indices[label.name] = len(self._indices)
        for label in labels:
            if label.is_listed and not label.merged_into_id:
                self._indices.setdefault(label.name, len(self._indices))
                if label.category:
                    self._category(label)

    @property
    def names(self) -> list[str]:
        return list(self._indices)

    @property
    def current_names(self) -> list[str]:
        """Without those that only keep a merged label's place."""
        return [label.name for label in self.labels if label.is_listed and not label.merged_into_id]

    @cached_property
    def parents(self) -> dict[str, str]:
        return parents_among(self.labels)

    @cached_property
    def joints(self) -> dict[str, list[str]]:
        """The names of each label's keypoints: those of its COCO category, and then any others that its marks have."""
        found: dict[str, dict[str, None]] = {}
        for label in self.labels:
            stands = label.current if label.current.defined and label.current.definition.skeleton else label
            if isinstance(named := stands.in_coco.get("keypoints"), list) and named:
                found.setdefault(label.current.name, {}).update(dict.fromkeys(map(str, named)))
        for name, points in self._source.keypoints():
            found.setdefault(name or UNNAMED, {}).update(dict.fromkeys(points))
        return {name: list(own) for name, own in found.items()}

    def index_of(self, row: StoredMark) -> int:
        """From 0, with no gaps."""
        return self._indices.setdefault(self.name_of(row), len(self._indices))

    def name_of(self, row: StoredMark) -> str:
        return (row.label and row.label.current.name) or (row.tag and row.tag.name) or UNNAMED

    def category_of(self, row: StoredMark) -> int:
        if row.label_id in self._used:
            return self._used[row.label_id]
        if row.label and row.label.name:
            return self._used.setdefault(row.label_id, self._category(row.label.current))
        number = self._free(UNLABELLED + (row.tag.number if row.tag and row.tag.name else 0))
        self.categories.setdefault(number, {"id": number, "name": self.name_of(row), "supercategory": ""})
        return number

    def _category(self, label: Label) -> int:
        if (number := self._id_of(label)) not in self.categories:
            details = dict(sorted(label.in_coco.items()))
            details |= {"supercategory": self.parents[label.name]} if label.name in self.parents else {}
            self.categories[number] = {"id": number, "name": label.name, "supercategory": ""} | details
        return number

    def _id_of(self, label: Label) -> int:
        return int(label.category["id"]) if label.category else self._free(label.number)

    def _free(self, number: int) -> int:
        """Labels from a COCO file keep its ids, and one of ours that is in their way moves."""
        while number in self._taken:
            number += DISPLACED
        return number
