from labeler.datasets.models import LabelExample

RULES = {
    "viewer": "api-label-list GET, api-example GET, label GET",
    "lead": "api-label PATCH, api-label DELETE, api-map-label, api-examples, api-example DELETE, api-label-list PATCH, "
    "label, export-order GET, export-order, drop-label, api-drop-label",
}
BODIES = {"api-label": {}, "api-map-label": {"name": "dog"}, "api-examples": {"mark": 1}, "api-label-list": {}}


def furnish(project, user, values):
    return {"example_id": LabelExample.objects.create(project=project, mark_id=values["mark_id"]).pk}
