"""The list of clips, and their coverage."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from judging.rpx.coverage import Report, Status
from judging.rpx.mapping import PLACEHOLDER
from labeler.clips.coverage import QUEUE_NAME, scan_clip, start_gap_queue
from labeler.clips.models import Clip, Frame, Track
from labeler.clips.next_step import unidentified
from labeler.datasets.figures import Thumbnail, thumbnails
from labeler.datasets.models.words import FINISHED_STATES
from labeler.forms import ids_in
from labeler.paging import page_by_name
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role

PAGE_SIZE = 48
CHECKED_AT_ONCE = 10
TOTALS = {"clips": "clips", "frames": "frames", "occurrences": "occurrences", "gaps": "clips_with_gaps"}
TOTALS |= {"missing": Status.NO_IDENTITY, "placeholders": Status.PLACEHOLDER, "unmasked": "clips_without_masks"}


@dataclass(frozen=True)
class Tile:
    clip: Clip
    figure: Thumbnail | None
    frames: int
    reviewed: int
    objects: int
    unidentified: int


@project_view(Role.VIEWER)
def clips(request: HttpRequest, member: Member) -> HttpResponse:
    search = request.GET.get("q", "").replace("\0", "")
    page = page_by_name(member.project.clips.filter(name__icontains=search), request.GET.get("after"), PAGE_SIZE)
    context = {"page": page, "tiles": _tiles(member.project, page.rows), "search": search}
    return render(request, "clips/clips.html", context)


@project_view(Role.VIEWER)
def coverage(request: HttpRequest, member: Member) -> HttpResponse:
    """Each request checks a few clips, and asks for the next few with the totals so far."""
    project, report = member.project, Report()
    page = page_by_name(project.clips.all(), request.GET.get("after"), CHECKED_AT_ONCE)
    scans = [scan_clip(clip) for clip in page.rows]
    for scan in scans:
        report.add(scan.coverage)
    totals = {name: report.totals[key] + sum(ids_in(request.GET, name)) for name, key in TOTALS.items()}
    context = {
        "findings": [(scan, index) for scan in scans for index in (*scan.coverage.gaps, *scan.coverage.placeholders)],
        "totals": totals,
        "next": page.next and urlencode(totals | {"after": page.next}),
        "count": project.clips.count(),
        "queue": project.queues.filter(name=QUEUE_NAME, is_by_referral=True).first(),
    }
    return render(request, "clips/coverage.html", context)


@project_view(Role.LEAD)
@require_POST
def queue_gaps(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect("job", member.project.slug, start_gap_queue(member.project, member.user).pk)


def _tiles(project: Project, clips: list[Clip]) -> list[Tile]:
    reviewed = Count("pk", filter=Q(image__state__in=FINISHED_STATES))
    counts = Frame.objects.filter(clip__in=clips).values_list("clip").annotate(Min("image"), Count("pk"), done=reviewed)
    frames = {clip_id: (cover, count, done) for clip_id, cover, count, done in counts}
    covers = list(project.images.filter(pk__in=[cover for cover, _, _ in frames.values()]))
    figures = {image.pk: figure for image, figure, _ in thumbnails(project, covers)}
    tracks = list(Track.objects.filter(clip__in=clips))
    unknown = Counter(unidentified(clips).values_list("clip", flat=True))
    tiles = []
    for clip in clips:
        cover, count, done = frames.get(clip.pk, (None, 0, 0))
        objects = {track.source_id for track in tracks if track.clip_id == clip.pk} - {"", PLACEHOLDER.id}
        tiles.append(Tile(clip, figures.get(cover), count, done, len(objects), unknown[clip.pk]))
    return tiles
