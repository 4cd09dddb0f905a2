"""Finds the job behind each row that was stored before rows named theirs, so that those jobs can be undone too.

It is the last job of the right kind that had begun by then, and that has an item for the row's image or file.
"""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery


def link_jobs(apps: Any, schema_editor: Any) -> None:
    Image, Annotation, Review, Verdict = (
        apps.get_model("datasets", name) for name in ("Image", "Annotation", "Review", "Verdict")
    )
    Item, Job, Lease = map(apps.get_model, ("jobs.Item", "jobs.Job", "review.Lease"))
    Take = apps.get_model("pipelines.Take")

    def importing(project: Any, name: str) -> Subquery:
        items = Item.objects.filter(job=OuterRef("pk"), name=OuterRef(OuterRef(name)))
        jobs = Job.objects.filter(Exists(items), project=project, kind__in=["import", "bucket-import"])
        return Subquery(jobs.filter(created__lte=OuterRef("created")).order_by("-pk").values("pk")[:1])

    def working(*kinds: str, **more: Any) -> Subquery:
        items = Item.objects.filter(image=OuterRef("image"), job__kind__in=kinds, **more)
        return Subquery(items.filter(job__created__lte=OuterRef("created")).order_by("-job").values("job")[:1])

    Image.objects.update(job=importing(OuterRef("project"), "name"))
    made = Take.objects.filter(picture=OuterRef("pk")).exclude(image=OuterRef("pk")).order_by("pk")
    Image.objects.filter(Exists(made), job=None).update(job=Subquery(made.values("job")[:1]))

    for project in Image.objects.values_list("project", flat=True).distinct():
        imported = Annotation.objects.filter(image__project=project, author_kind="import")
        imported.update(job=importing(project, "author"))
    Annotation.objects.filter(author_kind="model").update(job=working("annotate", "judge", "mark-again"))
    by_models = Verdict.objects.filter(review=None).exclude(judge_kind="person")
    by_models.update(job=working("annotate", "judge", "mark-again"))

    of_annotation = Subquery(Annotation.objects.filter(pk=OuterRef("annotation")).values("job"))
    Review.objects.filter(action="bulk", user=None).update(job=of_annotation)
    in_bulk = Review.objects.filter(~Exists(Lease.objects.filter(review=OuterRef("pk"))), action__in=["bulk", "rework"])
    in_bulk.exclude(user=None).update(job=working("bulk", "clip", state="done", job__user=OuterRef("user")))
    # Deciding an image that had no marks gave it an empty annotation.
    first = Review.objects.filter(annotation=OuterRef("pk")).order_by("pk").values("job")[:1]
    Annotation.objects.filter(author_kind="person", parent=None).update(job=Subquery(first))


class Migration(migrations.Migration):
    dependencies = [("datasets", "0009_bin_and_undo"), ("review", "0001_initial"), ("pipelines", "0001_initial")]
    operations = [migrations.RunPython(link_jobs, migrations.RunPython.noop)]
