"""One clip: stepping through its frames, and saying what each index is."""

import itertools
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from judging.errors import Refused
from judging.palette import nth_colour
from judging.rpx.coverage import NO_INDEX, Index, Status
from judging.rpx.layout import MAX_SCENE, PHASES, ClipKey
from judging.rpx.mapping import MAX_INDEX, MAX_TEXT, PLACEHOLDER
from labeler.clips.catalogue import add_object, objects_in
from labeler.clips.coverage import Scan, scan_clip
from labeler.clips.decide_clips import UNDECIDED, start_accepting, start_rejecting
from labeler.clips.identities import add_to_clip, give_identity, identity_of
from labeler.clips.import_clips import rename_clip
from labeler.clips.models import CatalogueObject, Clip, Track
from labeler.clips.pages.catalogue import annotate_context
from labeler.clips.tracks import Tracks
from labeler.datasets.links import file_url
from labeler.forms import cleaned, ids_in
from labeler.jobs.progress import progress_of
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role

MAX_OFFERED = 2000
IN_SCENE, IN_CLIP, ELSEWHERE = "Only in this scene's other clips", "Already in this clip", "Other objects"


class IdentityForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("choose", "new", "placeholder", "reset", "reject")])
    index = forms.IntegerField(required=False, min_value=1, max_value=MAX_INDEX)  # none adds an object to the clip
    seen = forms.CharField(required=False, strip=False)
    object = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    name = forms.CharField(required=False, max_length=MAX_TEXT)
    colour = forms.CharField(required=False, max_length=MAX_TEXT)


class NameForm(forms.Form):
    scene = forms.CharField(max_length=MAX_SCENE)
    phase = forms.ChoiceField(choices=[(phase, f"{phase}: {title}") for phase, title in PHASES.items()])
    revision = forms.CharField(label="Source revision", required=False, max_length=MAX_TEXT)


@dataclass(frozen=True)
class Row:
    """A line in the list of indices."""

    found: Index
    track: Track | None
    text: str
    colour: str
    spans: list[tuple[int, int]]  # the first position and the length of each stretch of frames in which it shows
    joined: list[Track]


@project_view(Role.VIEWER)
def clip(request: HttpRequest, member: Member, clip_id: int) -> HttpResponse:
    project = member.project
    found = get_object_or_404(project.clips, pk=clip_id)
    job = project.jobs.filter(pk__in=ids_in(request.GET, "job")).first()
    progress = job and progress_of([job])[0]
    if getattr(request, "htmx", False):
        return HttpResponse(status=204) if progress and progress.left else HttpResponseClientRefresh()
    scan = scan_clip(found)
    rows = _rows(scan)
    context = {
        "clip": found,
        "scan": scan,
        "rows": rows,
        "config": _config(member, scan, rows),
        "progress": progress,
        "offered": _offered(scan),
        "undecided": sum(frame.image is not None and frame.image.state in UNDECIDED for frame in scan.frames),
        "name_form": NameForm(initial=vars(found)),
        "annotate_query": urlencode({"filters": urlencode({"name": f"{found.folder or found.key.folder}rgb/"})}),
    }
    return render(request, "clips/clip.html", context | annotate_context(member, objects_in(found)))


@project_view(Role.REVIEWER)
@require_POST
@transaction.atomic
def identify(request: HttpRequest, member: Member, clip_id: int) -> HttpResponse:
    found, values = get_object_or_404(member.project.clips, pk=clip_id), cleaned(IdentityForm(request.POST))
    action, index = values["action"], values["index"]
    identity = PLACEHOLDER if action == "placeholder" else None
    if action in ("choose", "new"):
        identity = identity_of(_chosen_object(member, values))
        index = index or add_to_clip(found, identity, member.user).index
    if index is None:
        raise Refused("Choose an index first.")
    if action == "reject":
        return _back(request, found, job=start_rejecting(found, index, member.user).pk)
    track = give_identity(found, index, identity, member.user, seen=values["seen"])
    tracks = Tracks(found)
    if index in tracks.joined:
        outcome = f"is part of index {tracks.joined[index]}, “{tracks.prompt_of(track) or track.name}”,"
    else:
        outcome = f"is “{tracks.prompt_of(track) or track.name}”" if track.entry else "has no identity"
    messages.success(request, f"Index {index} {outcome} in every frame of this clip.")
    return _back(request, found)


@project_view(Role.LEAD)
@require_POST
def accept(request: HttpRequest, member: Member, clip_id: int) -> HttpResponse:
    found = get_object_or_404(member.project.clips, pk=clip_id)
    return _back(request, found, job=start_accepting(found, member.user).pk)


@project_view(Role.LEAD)
@require_POST
def rename(request: HttpRequest, member: Member, clip_id: int) -> HttpResponse:
    found, values = get_object_or_404(member.project.clips, pk=clip_id), cleaned(NameForm(request.POST))
    rename_clip(found, ClipKey(values["scene"], values["phase"]), values["revision"])
    return _back(request, found)


def _chosen_object(member: Member, values: dict[str, Any]) -> CatalogueObject:
    if values["action"] == "choose":
        if values["object"] is None:
            raise Refused("Choose an object from the catalogue.")
        return get_object_or_404(member.project.catalogue, pk=values["object"])
    if not (values["name"] and values["colour"]):
        raise Refused("A new object needs a name and a colour, which make its prompt.")
    return add_object(member.project, values["name"], colors=[values["colour"]])


def _back(request: HttpRequest, found: Clip, **query: int) -> HttpResponse:
    if frame := ids_in(request.POST, "frame"):
        query["frame"] = frame[0]
    return redirect(reverse("clip", args=[found.project.slug, found.pk], query=query))


def _offered(scan: Scan) -> list[tuple[str, list[tuple[CatalogueObject, int | None]]]]:
    """The catalogue in groups, each object with its index here. A scene's clips mostly show the same objects."""
    here = {track.source_id: track.index for track in scan.tracks.listed}
    tracks = Track.objects.filter(clip__project=scan.clip.project_id, clip__scene=scan.clip.scene)
    in_scene = {track.source_id for track in tracks}
    groups: dict[str, list[tuple[CatalogueObject, int | None]]] = {IN_SCENE: [], IN_CLIP: [], ELSEWHERE: []}
    for row in CatalogueObject.objects.filter(project=scan.clip.project_id).order_by("name", "source_id")[:MAX_OFFERED]:
        title = IN_CLIP if row.source_id in here else IN_SCENE if row.source_id in in_scene else ELSEWHERE
        groups[title].append((row, here.get(row.source_id)))
    return [(title, rows) for title, rows in groups.items() if rows]


def _rows(scan: Scan) -> list[Row]:
    positions = {frame.name: position for position, frame in enumerate(scan.frames)}
    tracks, rows = scan.tracks, []
    for number, found in enumerate(scan.coverage.indices, start=1):
        track = tracks.rows.get(found.index)
        text = (tracks.prompt_of(track) or track.name) if track else ""
        if found.index == NO_INDEX or not text:
            text = "marks with no index" if found.index == NO_INDEX else "unidentified"
        shown = enumerate(positions[name] for name in found.frames)
        stretches = [list(run) for _, run in itertools.groupby(shown, lambda pair: pair[1] - pair[0])]
        joined = [tracks.rows[index] for index, owner in tracks.joined.items() if owner == found.index]
        rows.append(Row(found, track, text, nth_colour(number), [(run[0][1], len(run)) for run in stretches], joined))
    return rows


def _config(member: Member, scan: Scan, rows: list[Row]) -> dict[str, Any]:
    project, to_review = member.project, scan.coverage.frames_to_review
    return {
        "masks": reverse("api-clip-frames", args=[project.slug, scan.clip.pk]),
        "indices": {
            row.found.index: {
                "text": row.text,
                "colour": row.colour,
                "isGap": row.found.status in (Status.NO_IDENTITY, Status.NO_INDEX),
                "spans": row.spans,
            }
            for row in rows
        },
        "frames": [
            {
                "number": frame.number,
                "name": frame.name,
                "isGap": frame.name in to_review,
                "state": frame.image.get_state_display() if frame.image else "Mask only",
                "picture": frame.image and file_url(project, frame.image, "preview"),
                "editor": frame.image and reverse("edit-image", args=[project.slug, frame.image.pk]),
            }
            for frame in scan.frames
        ],
    }
