"""What erasing does to the database.

An image's own history stays as rows with no content, since certificates count marks, audits and verdicts by their ids.
Every other row that refers to it goes, whichever app it belongs to.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import CASCADE, CharField, Exists, F, Model, OuterRef, Value
from django.db.models.fields.reverse_related import ForeignObjectRel
from django.db.models.functions import Cast, Concat

from labeler.datasets.models import Annotation, Image, Kind, Label, Mark, Review, Verdict
from labeler.jobs.models import Item

HISTORY: list[type[Model]] = [Image, Annotation, Mark, Review, Verdict]
# These hold nothing about the picture, and others' figures rest on them.
KEPT = {"jobs.Item", "review.Lease", "certificates.Entry", "certificates.Audit", "certificates.Certificate_sample"}
KEPT |= {"inspection.DrawnMark", "pipelines.LearnedModel_images"}
KEPT |= {model._meta.label for model in HISTORY}
# Keys that only say where a row about another image was shown, which is no reason to lose that row.
BESIDE = {"review.CropAttempt.before"}


def erased_name(column: str) -> Concat:
    return Concat(Value("erased-"), Cast(F(column), CharField()))


def empty_rows(images: Sequence[Image]) -> None:
    ids = [image.pk for image in images]
    for model, lookup in _referring():
        model._base_manager.filter(**{lookup: ids}).delete()
    _empty_marks(ids)
    annotations = Annotation.with_undone.filter(image__in=ids)
    annotations.filter(author_kind=Kind.IMPORT).update(author="a file")  # whose name is often the image's
    annotations.update(scene=None, answer="", source="")
    Verdict.with_undone.filter(image__in=ids).update(comment="", evidence=[])
    Item.objects.filter(image__in=ids).update(name=erased_name("image"), payload={}, outcome="")
    blank = {"stem": "", "sha256": "", "coco_id": None, "findings": ""}
    Image.with_deleted.filter(pk__in=ids).update(is_erased=True, name=erased_name("pk"), **blank)


def _empty_marks(image_ids: list[int]) -> None:
    """Blanks the marks. Each keeps its label, which is the project's, unless that is a note's text."""
    marks = Mark.objects.filter(image__in=image_ids)
    notes = marks.filter(label__is_listed=False, shape="note")
    texts = list(notes.values_list("label", flat=True))
    notes.update(label=None)
    marks.update(shape="box", geometry=[0, 0, 1, 1], mask=None, extra={}, strap=None, keypoints=None, color=None)
    unused = ~Exists(Mark.objects.filter(label=OuterRef("pk")))
    # The rows stay, since `separate_label` tells a label's first number by how many came before it.
    theirs = Label.objects.filter(unused, pk__in=texts, merged_into=None, aliases=None, hold="")
    theirs.update(name=erased_name("pk"), digest=erased_name("pk"))


def _referring() -> Iterator[tuple[type[Model], str]]:
    """Each model that would go with an image's rows, and the lookup that finds its rows by the images' ids."""
    for target in HISTORY:
        relations: Any = target._meta.get_fields(include_hidden=True)
        for relation in relations:
            is_dependent = isinstance(relation, ForeignObjectRel) and relation.on_delete is CASCADE
            if is_dependent and relation.related_model._meta.label not in KEPT and str(relation.field) not in BESIDE:
                yield relation.related_model, f"{relation.field.name}{'' if target is Image else '__image'}__in"
