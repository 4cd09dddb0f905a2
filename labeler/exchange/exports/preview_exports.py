"""What an export would hold, counted in the database so that a page can say it before the export starts."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q

from labeler.datasets.models import Decision, Label, Mark, State
from labeler.exchange.exports.risks import Contents
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_exports import risks_in, writer_of
from labeler.exchange.options import ExportOptions
from labeler.projects.models import Project


@dataclass(frozen=True)
class Preview:
    images: int
    marks: int
    splits: dict[str, int]  # the stored ones. Images with none, or that are to be dealt again, are under "".
    left_out: int
    risks: list[str]


def preview_export(project: Project, options: ExportOptions) -> Preview:
    writer, selection = writer_of(options.format), Selection(project, options)
    current = Mark.objects.filter(is_current=True)
    accepted = current.filter(decision=Decision.ACCEPT)
    partly = Q(state=State.PARTIAL) & Exists(accepted.filter(image=OuterRef("pk")))
    wanted = {
        "finished": Q(state=State.REVIEWED),
        "accepted": Q(state=State.REVIEWED) | partly,
        "all": Q(annotation__isnull=False) & ~Q(state=State.REJECTED),
    }
    images = selection.images().filter(wanted[options.marks])
    marks = (current.exclude(decision=Decision.REJECT) if options.marks == "all" else accepted).filter(image__in=images)
    if options.tags:
        marks = marks.filter(tag__name__in=selection.tags)
    if options.labels:
        marks = marks.filter(Q(label__name__in=selection.labels) | Q(label__merged_into__name__in=selection.labels))
    contents = Contents(unsearched=selection.count_unsearched() if writer.is_for_training else 0)
    for split, state, count in images.values_list("split", "state").annotate(Count("pk")).order_by():
        contents.images["" if options.redeal else split] += count
        contents.unfinished += count * (state == State.PARTIAL and options.marks == "accepted")
    counted = list(marks.values_list("image__split", "label", "shape").annotate(Count("pk")).order_by())
    labels = Label.objects.select_related("merged_into").in_bulk({label for _, label, _, _ in counted if label})
    for split, label, shape, count in counted:
        if shape != "note":
            contents.marks[split, labels[label].current.name if label else ""] += count
    contents.to_deal = bool(options.split and contents.images[""])
    total = contents.images.total()
    left_out = selection.images().count() - total
    return Preview(total, sum(row[-1] for row in counted), contents.splits, left_out, risks_in(contents, writer))
