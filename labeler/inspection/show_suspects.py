"""The pictures that go with a suspect: the place close up, the whole image, and accepted marks like it."""

from dataclasses import dataclass, replace

from judging import geometry
from judging.crops import square_window
from judging.marks import Mark as MarkValue
from labeler.datasets.figures import MAX_DRAWN, Figure, figure, value_outline
from labeler.datasets.files import CROP_SIDE, PREVIEW_SIDE
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Label, Mark
from labeler.inspection.models import Suspect
from labeler.inspection.open_suspects import open_suspects
from labeler.likeness.search import similar_marks
from labeler.projects.models import Project
from labeler.review.pages.crops import crop_figure

SUSPECTED, SUGGESTED, OTHER = "#ffe14d", "#ff5ce1", "#ffffff"
PADDING, LEAST_VIEW = 0.7, 110  # of the place's size, on each side; pixels
EXAMPLES = 4  # of each label


@dataclass(frozen=True)
class Zoomed(Figure):
    """Shows only a part of its picture, which the browser has already."""

    view: tuple[int, ...] = ()

    @property
    def view_box(self) -> str:
        return " ".join(map(str, self.view))


def whole_image(project: Project, image: Image) -> Figure:
    marks = image.marks.filter(is_current=True).exclude(decision=Decision.REJECT).named()
    return figure(project, image, [(mark, "") for mark in marks[:MAX_DRAWN]])


def in_context(project: Project, suspect: Suspect) -> Figure:
    """The whole image, with its other marks faint."""
    image, own = suspect.image, [suspect.mark] if suspect.mark else []
    place = geometry.grown(_place(suspect), 0.05, 0.05)
    others = (
        image.marks.filter(is_current=True)
        .exclude(decision=Decision.REJECT)
        .exclude(pk__in=[m.pk for m in own])
        .named()
    )
    nearest = sorted(others, key=lambda mark: -geometry.overlap(mark.to_mark().bounds or (0, 0, 0, 0), place))
    drawn = figure(project, image, [*((mark, "agreed") for mark in nearest[:MAX_DRAWN]), *((one, "") for one in own)])
    outlines = [replace(one, paint=OTHER if one.decision else SUSPECTED) for one in drawn.outlines]
    if suspect.kind == Suspect.Kind.DUPLICATE and suspect.like:
        outlines.append(replace(value_outline(image, suspect.like.to_mark(), SUGGESTED, ""), decision="reject"))
    elif box := suspect.better_box or (not suspect.mark and suspect.box):
        suggested = MarkValue(shape="box", box=tuple(box))
        outlines.append(replace(value_outline(image, suggested, SUGGESTED, ""), decision="reject"))  # dashed
    return replace(drawn, outlines=outlines)


def close_up(project: Project, suspect: Suspect, whole: Figure) -> Figure:
    image = suspect.image
    left, top, right, bottom = square_window(_place(suspect), image.size, PADDING, LEAST_VIEW)
    in_preview = max(right - left, bottom - top) * PREVIEW_SIDE / max(image.size)
    if max(image.size) > PREVIEW_SIDE and in_preview < CROP_SIDE / 2:
        window = left / image.width, top / image.height, right / image.width, bottom / image.height
        sharp = crop_figure(project, Mark(image=image, shape="box", geometry=window))  # the preview would be a blur
        return replace(sharp, outlines=whole.outlines)
    return Zoomed(**vars(whole), view=(left, top, right - left, bottom - top))


def examples_for(project: Project, suspect: Suspect) -> list[tuple[Label, list[Figure]]]:
    """For the suggested label and the given one, the accepted marks that look most like this place."""
    labels = dict.fromkeys(label.current for label in (suspect.better_label, suspect.label) if label)
    anchor, shown = suspect.mark_id or suspect.like_id, []
    for label in labels:
        accepted = Mark.objects.filter(label__in=label_ids(project, label.name), is_current=True)
        accepted = accepted.filter(decision=Decision.ACCEPT).exclude(image=suspect.image_id).exclude(shape="note")
        found = [mark for mark, _ in similar_marks(project, anchor, 2 * EXAMPLES, among=accepted)] if anchor else []
        found[:0] = accepted.filter(pk=anchor or 0)
        found += accepted.select_related("image", "label__merged_into", "tag")[: max(0, 2 * EXAMPLES - len(found))]
        doubted = set(open_suspects(project).filter(mark__in=found).values_list("mark", flat=True))
        if trusted := [mark for mark in dict.fromkeys(found) if mark.pk not in doubted][:EXAMPLES]:
            shown.append((label, [crop_figure(project, mark) for mark in trusted]))
    return shown


def _place(suspect: Suspect) -> geometry.Box:
    return geometry.bounds([*geometry.corners(suspect.place), *geometry.corners(suspect.better_box or suspect.place)])
