"""The label schema as the editor reads it."""

from typing import Any

from django.urls import reverse

from labeler.datasets.define_labels import examples_by_label
from labeler.datasets.labels import current_labels, is_closed, parents_in
from labeler.projects.models import Project

MAX_SUGGESTED = 2000  # of an open list. A closed one is sent whole, since the editor refuses any other label.


def labels_for_editor(project: Project) -> dict[str, Any]:
    """The `labels` and `label_schema` of its configuration. An attribute's `name` is its key in a mark's `extra`."""
    closed = is_closed(project.pk)
    labels = list(current_labels(project)[: None if closed else MAX_SUGGESTED])
    parents = parents_in(project.pk) if any(label.definition.parent for label in labels) else {}
    examples = examples_by_label(project)
    described = {
        label.name: label.definition.model_dump(mode="json", include={"description", "shapes", "skeleton"})
        | {
            "parent": parents.get(label.name),
            "attributes": [
                one.model_dump(mode="json") | {"name": one.field, "title": one.name}
                for one in label.definition.attributes
            ],
            "examples": [reverse("api-example", args=[project.slug, one.pk]) for one in examples[label.pk]],
        }
        for label in labels
        if closed or label.defined or label.definition.skeleton or examples[label.pk]
    }
    return {
        "labels": [[label.name, label.colour] for label in labels],
        "label_schema": {"is_closed": closed, "labels": described},
    }
