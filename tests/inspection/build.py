"""Suspects without the models that find them."""

from labeler.datasets.labels import label_named


def suspect(image, kind, on=None, score=0.5, better_label=None, **fields):
    """`on` is the label of the mark that it is about."""
    mark = image.marks.get(is_current=True, label__name=on) if on else None
    better = better_label and label_named(image.project_id, better_label)
    place = {"mark": mark, "box": mark.to_mark().bounds, "label": mark.label} if mark else {"label": better}
    return image.project.suspects.create(
        image=image, kind=kind, score=score, reason="It looks odd.", better_label=better, **place | fields
    )


def marks_on(image):
    rows = image.marks.filter(is_current=True).named()
    return [(row.to_mark().label, row.to_mark().bounds, row.decision) for row in rows]


def answer(person, one, verb, **body):
    return person.api(f"projects/street/suspects/{one.pk}/{verb}/", **body)


def listed(person, **query):
    return person.client.get("/api/v1/projects/street/suspects/", query).json()["results"]
