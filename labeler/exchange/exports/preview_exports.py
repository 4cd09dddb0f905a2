"""What an export would hold, counted in the database so that a page can say it before the export starts."""

from dataclasses import dataclass

from labeler.datasets.models import State
from labeler.exchange.exports.risks import Contents
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_exports import checked_selection, risks_in, writer_of
from labeler.exchange.options import ExportOptions
from labeler.projects.models import Project
from labeler.versions.count_contents import ImageGroup, MarkGroup


@dataclass(frozen=True)
class Preview:
    images: int
    marks: int
    splits: dict[str, int]  # the stored ones. Images with none, or that are to be dealt again, are under "".
    left_out: int
    risks: list[str]


def preview_export(project: Project, options: ExportOptions) -> Preview:
    writer, selection = writer_of(options.format), checked_selection(project, options)
    counts, contents, marks = selection.source.counts(), Contents(), 0
    for images in counts.images:
        if _holds_images(images, options):
            contents.images["" if options.redeal else images.split] += images.images
            contents.unfinished += images.images * (images.state == State.PARTIAL and options.marks == "accepted")
            contents.unsearched += images.images * images.is_unsearched
    for group in counts.marks:
        if _holds_marks(group, selection):
            marks += group.marks
            if not group.is_note:
                contents.marks[group.split, group.label] += group.marks
    contents.to_deal = bool(options.split and contents.images[""])
    total, risks = contents.images.total(), [*selection.source.warnings(), *risks_in(contents, writer)]
    return Preview(total, marks, contents.splits, counts.total_images - total, risks)


def _holds_images(group: ImageGroup, options: ExportOptions) -> bool:
    if options.marks == "all":
        return group.is_marked and group.state not in (State.REJECTED, State.UNMARKED)
    return group.state == State.REVIEWED or (options.marks == "accepted" and group.has_accepted)


def _holds_marks(group: MarkGroup, selection: Selection) -> bool:
    options = selection.options
    if group.is_held or (options.tags and group.tag not in selection.tags):
        return False
    if options.labels and group.label not in selection.labels:
        return False
    if options.marks == "all":
        return group.state != State.REJECTED
    is_partial = group.state == State.PARTIAL and options.marks == "accepted"
    return bool(group.decision) and (group.state == State.REVIEWED or is_partial)
