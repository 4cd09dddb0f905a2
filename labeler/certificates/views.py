from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from labeler.projects.access import Member, project_view
from labeler.projects.models import Role


@project_view(Role.VIEWER)
def certificates(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "certificates/certificates.html")
