"""The operator's list of everyone who has an account."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.accounts.links import sign_in_path
from labeler.accounts.models import User
from labeler.accounts.show_once import redirect_showing, render_showing
from labeler.accounts.users import signed_in_user
from labeler.teams.deactivate_people import require_operator, set_active


def people(request: HttpRequest) -> HttpResponse:
    require_operator(signed_in_user(request))
    search = request.GET.get("q", "").replace("\0", "").strip()
    found = User.objects.filter(Q(username__icontains=search) | Q(email__icontains=search)).order_by("username")
    page = Paginator(found.prefetch_related("memberships__project", "identities"), 50).get_page(request.GET.get("page"))
    context = {"page": page, "search": search}
    return render_showing(request, lambda shown: render(request, "accounts/people.html", context | shown))


@require_POST
def change_person(request: HttpRequest, user_id: int) -> HttpResponse:
    require_operator(signed_in_user(request))
    user, action = get_object_or_404(User, pk=user_id), request.POST.get("action")
    if action == "link":
        return show_sign_in_link(request, user, reverse("people"))
    if action not in ("deactivate", "activate"):
        raise Refused("Choose what to do.")
    set_active(user, action == "activate")
    messages.success(request, f"{user} can sign in again." if user.is_active else f"{user} is deactivated.")
    return redirect("people")


def show_sign_in_link(request: HttpRequest, user: User, path: str) -> HttpResponse:
    if not user.is_active:
        raise Refused(f"{user} is deactivated, so no link would work.")
    link, purpose = request.build_absolute_uri(sign_in_path(user)), f"It signs {user} in once, within a day."
    return redirect_showing(request, path, link=link, purpose=purpose)
