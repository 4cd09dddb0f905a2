from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control

from labeler.datasets.mask_overlay import draw_masks
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


@project_view(Role.VIEWER)
@cache_control(private=True, max_age=86400)
def masks(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    return HttpResponse(draw_masks(get_object_or_404(member.project.images, pk=image_id)), "image/png")
