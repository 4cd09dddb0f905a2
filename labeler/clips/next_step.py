"""What a project's clips need next, for the project's page."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from labeler.clips.coverage import visible_marks
from labeler.clips.deciding import UNDECIDED
from labeler.clips.models import Clip, Frame, Track
from labeler.projects.access import Member


class ClipStep(NamedTuple):
    text: str
    action: str
    url: str


def unidentified(clips: QuerySet[Clip] | list[Clip]) -> QuerySet[Track]:
    """The indices that show in a mask and have no identity."""
    is_shown = Exists(visible_marks().filter(label=OuterRef("label")))
    # Masks with no image have no marks, and nobody can have rejected them.
    frames = Frame.objects.filter(clip=OuterRef("clip"))
    has_only_masks = Exists(frames) & ~Exists(frames.filter(image__isnull=False))
    return Track.objects.filter(is_shown | has_only_masks, clip__in=clips, imported__isnull=True, given__isnull=True)


def next_clip_step(member: Member) -> ClipStep | None:
    """None when the clips wait for nothing that this member can do."""
    project = member.project
    if not (project.has_clips and member.can_review):
        return None

    def page(clip_id: int, **query: int) -> str:
        return reverse("clip", args=[project.slug, clip_id], query=query)

    if member.can_lead and (clip := project.clips.filter(is_name_guessed=True).order_by("name").first()):
        return ClipStep("A clip's folder did not say which scene it is from.", "Name the clip", page(clip.pk))
    if member.can_lead and project.clips.exists() and not project.catalogue.exists():
        text = "The clips' objects have no prompts, since there is no catalogue."
        return ClipStep(text, "Add the catalogue", reverse("catalogue", args=[project.slug]))
    if track := unidentified(project.clips.all()).select_related("clip").order_by("clip__name", "index").first():
        text = f"Index {track.index} of the clip {track.clip.name} has no identity, and so no prompt."
        return ClipStep(text, "Identify it", page(track.clip_id, index=track.index))
    waiting = project.images.filter(is_open=True, state__in=UNDECIDED, frame__isnull=False).order_by("name")
    if member.can_lead and (first := waiting.values_list("frame__clip", "frame__clip__name").first()):
        return ClipStep(f"The masks of the clip {first[1]} wait for review.", "Step through the clip", page(first[0]))
    return None
