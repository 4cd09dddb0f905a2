"""What a project's clips need next, for the project's page."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce
from django.urls import reverse

from judging.rpx.mapping import PLACEHOLDER
from labeler.clips.coverage import visible_marks
from labeler.clips.decide_clips import UNDECIDED
from labeler.clips.models import Clip, Frame, Track
from labeler.projects.access import Member
from labeler.projects.models import Project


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
    if member.can_lead and (step := _complete_catalogue(project)):
        return step
    if track := unidentified(project.clips.all()).select_related("clip").order_by("clip__name", "index").first():
        text = f"Index {track.index} of the clip {track.clip.name} has no identity, and so no prompt."
        return ClipStep(text, "Identify it", page(track.clip_id, index=track.index))
    waiting = project.images.filter(is_open=True, state__in=UNDECIDED, frame__isnull=False).order_by("name")
    if member.can_lead and (first := waiting.values_list("frame__clip", "frame__clip__name").first()):
        return ClipStep(f"The masks of the clip {first[1]} wait for review.", "Step through the clip", page(first[0]))
    return None


def _complete_catalogue(project: Project) -> ClipStep | None:
    source = Coalesce(KT("given__object__id"), KT("imported__object__id"), output_field=TextField())
    tracks = Track.objects.filter(clip__project=project).annotate(source=source).filter(source__isnull=False)
    prompted = project.catalogue.exclude(colors=[]).values("source_id")
    if not (track := tracks.exclude(source=PLACEHOLDER.id).exclude(source__in=prompted).order_by("pk").first()):
        return None
    if row := project.catalogue.filter(source_id=track.source_id).first():
        text = f"“{row.name}” has no colour, and so no prompt. Drop RPX's questionnaires here, or type one in."
        return ClipStep(text, "Give it a colour", reverse("catalogue-object", args=[project.slug, row.pk]))
    text = f"“{track.name}” is not in the catalogue, and so has no prompt. Drop RPX's catalogue here, or type it in."
    known = {"name": track.name, "source_id": track.source_id}
    return ClipStep(text, "Add the object", reverse("new-object", args=[project.slug], query=known))
