"""Close-ups of marks. One is named by its place and not by its mark, since gold may show a mark that is not stored."""

from django.core.exceptions import BadRequest
from django.core.signing import BadSignature, Signer
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404

from labeler.datasets.figures import Figure, outlines
from labeler.datasets.files import crop_window, open_crop
from labeler.datasets.image_urls import project_url
from labeler.datasets.models import Mark
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role


def crop_figure(project: Project, mark: Mark) -> Figure:
    image, box = mark.image, mark.to_mark().bounds or (0, 0, 1, 1)
    left, top, right, bottom = crop_window(box, image.size)
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    place = Signer(salt="crop").sign_object([image.pk, image.sha256[:12], box])
    url = f"{project_url('grid-crop', project.slug)}?of={place}"
    return Figure(url, (left, top, right - left, bottom - top), outlines(image, [(mark, "")]), image.name)


@project_view(Role.VIEWER)
def crop(request: HttpRequest, member: Member) -> FileResponse:
    try:
        image_id, _, box = Signer(salt="crop").unsign_object(request.GET.get("of", ""))
    except BadSignature:
        raise BadRequest("This is not the address of a crop.") from None
    file = open_crop(get_object_or_404(member.project.images, pk=image_id), tuple(box))
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
