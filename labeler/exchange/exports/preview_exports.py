"""What an export would hold, counted in the database so that a page can say it before the export starts."""

from dataclasses import dataclass

from labeler.datasets.models import State
from labeler.datasets.sample_images import in_sample
from labeler.datasets.tallies import count_states
from labeler.exchange.exports.risks import Contents
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.sources import Source, Today
from labeler.exchange.exports.write_exports import checked_selection, risks_in, writer_of
from labeler.exchange.options import ExportOptions
from labeler.projects.models import Project
from labeler.versions.count_contents import Counts, ImageGroup, MarkGroup, count_contents

MOST_COUNTED = 20_000  # images. Past that, a random sample is counted, so that the cost stops growing.
SAMPLE = 2500


@dataclass(frozen=True)
class Preview:
    images: int
    marks: int
    splits: dict[str, int]  # the stored ones. Images with none, or that are to be dealt again, are under "".
    left_out: int
    risks: list[str]
    is_estimate: bool


def preview_export(project: Project, options: ExportOptions) -> Preview:
    writer, selection = writer_of(options.format), checked_selection(project, options)
    (counts, scale), contents, marks = _count(selection.source), Contents(), 0
    for images in counts.images:
        if _holds_images(images, options):
            count = images.images * scale
            contents.images["" if options.redeal else images.split] += count
            contents.unfinished += count * (images.state == State.PARTIAL and options.marks == "accepted")
            contents.unsearched += count * images.is_unsearched
    for group in counts.marks:
        if _holds_marks(group, selection):
            marks += group.marks * scale
            # A sample cannot show that a split lacks a label, so there only the marks with none are counted.
            if not group.is_note and (scale == 1 or not group.label):
                contents.marks[group.split, group.label] += group.marks * scale
    contents.to_deal = bool(options.split and contents.images[""])
    total, risks = contents.images.total(), [*selection.source.warnings(), *risks_in(contents, writer)]
    return Preview(total, marks, contents.splits, counts.total_images * scale - total, risks, is_estimate=scale > 1)


def _count(source: Source) -> tuple[Counts, int]:
    """The counts, and how many images each counted one stands for. A version has stored its counts."""
    if isinstance(source, Today):
        total = count_states(source.project).total()
        if total > MOST_COUNTED and source.images.order_by()[MOST_COUNTED:].exists():
            scale = total // SAMPLE
            return count_contents(source.images.filter(in_sample(1 / scale))), scale
    return source.counts(), 1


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
