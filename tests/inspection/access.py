RULES = {
    "viewer": "suspects GET, api-inspection GET, api-suspects GET",
    "reviewer": "fix-suspects GET, answer-suspect, api-fix-suspect, api-dismiss-suspect, api-reopen-suspect",
    "lead": "inspect, settle-copies, api-inspection, api-drop-copies, api-move-leaks",
}
BODIES = {"api-fix-suspect": {}}


def furnish(project, user, values):
    mark = project.images.get(pk=values["image_id"]).marks.first()
    place = {"image": mark.image, "mark": mark, "label": mark.label, "box": mark.geometry}
    return {"suspect_id": project.suspects.create(kind="not-there", score=0.5, reason="Nothing.", **place).pk}
