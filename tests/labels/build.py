from judging.label_schema import Definition
from labeler.datasets.define_labels import close_list, define_label
from labeler.datasets.labels import current_labels, label_named

CAR = {
    "parent": "vehicle",
    "description": "Any private car.\nNot vans.",
    "shapes": ["box", "rotated"],
    "attributes": [
        {"name": "color", "type": "choice", "options": ["red", "blue, dark"], "required": True},
        {"name": "occluded", "type": "boolean", "default": False},
        {"name": "doors", "type": "number", "min": 2, "max": 5},
        {"name": "plate", "type": "text"},
    ],
}
ARM = {"shapes": ["skeleton"], "skeleton": {"points": ["shoulder", "elbow", "hand"], "edges": [[0, 1], [1, 2]]}}


def define(project, *, closed=False, **labels):
    for name, definition in labels.items():
        define_label(project, name, Definition.model_validate(definition))
    close_list(project, closed)


def listed(project):
    return [label.name for label in current_labels(project)]


def id_of(project, name):
    return label_named(project.pk, name).pk


def change(lead, action, label=None, **values):
    """Presses a button on the pages of labels. `label` is a row's own name, which may be an earlier one."""
    own = {"label": lead.project.label_set.get(name=label).pk} if label else {}
    return lead.post("labels/change/", action=action, **own, **values)


def call(person, method, path, **body):
    url = f"/api/v1/projects/{person.project.slug}/{path}"
    return getattr(person.client, method)(url, body, content_type="application/json")
