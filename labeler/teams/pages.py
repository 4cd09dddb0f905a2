from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.accounts.links import sign_in_path
from labeler.accounts.models import User
from labeler.accounts.users import sign_in
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.projects.team import (
    accept_invitation,
    add_invitation,
    find_invitation,
    open_invitations,
    set_role,
)

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role, coerce=Role)


class GuidelinesForm(forms.ModelForm[Project]):
    class Meta:
        model = Project
        fields = ["guidelines", "criteria"]
        labels = {"criteria": "Criteria for the image itself"}
        help_texts = {
            "guidelines": "Reviewers read this beside the image: what counts, how tight a box is, what to ignore.",
            "criteria": "One a line, such as “No text or watermark”. Reviewers pass or fail each one.",
        }
        widgets = {"criteria": forms.Textarea({"rows": 5})}


class NewUserForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


@project_view(Role.VIEWER)
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        member.require(Role.LEAD)
    form = GuidelinesForm(request.POST if request.method == "POST" else None, instance=member.project)
    if form.is_valid():
        form.save()
        messages.success(request, "The guidelines are saved.")
        return redirect("guidelines", member.project.slug)
    return render(request, "projects/guidelines.html", {"form": form})


@project_view(Role.VIEWER)
def team(request: HttpRequest, member: Member) -> HttpResponse:
    return _team_page(request, member)


@project_view(Role.OWNER)
@require_POST
@never_cache
def invite(request: HttpRequest, member: Member) -> HttpResponse:
    secret = add_invitation(member.project, cleaned(RoleForm(request.POST))["role"], member.user)
    return _team_page(request, member, reverse("join", args=[secret]), "It admits one person, within a week.")


@project_view(Role.OWNER)
@require_POST
@never_cache
def let_back_in(request: HttpRequest, member: Member, user_id: int) -> HttpResponse:
    user = get_object_or_404(member.project.memberships, user_id=user_id).user
    if not member.user.is_superuser:  # an owner could use it to enter that person's other projects
        raise Refused("Only the server's operator can make a sign-in link.")
    return _team_page(request, member, sign_in_path(user), f"It signs {user} in once, within a day, to set a password.")


@project_view(Role.OWNER)
@require_POST
def withdraw(request: HttpRequest, member: Member, invitation_id: int) -> HttpResponse:
    get_object_or_404(member.project.invitations, pk=invitation_id).delete()
    messages.success(request, "The invitation is withdrawn.")
    return redirect("team", member.project.slug)


@project_view(Role.OWNER)
@require_POST
def change_member(request: HttpRequest, member: Member, user_id: int) -> HttpResponse:
    user = get_object_or_404(member.project.memberships, user_id=user_id).user
    role = None if "remove" in request.POST else cleaned(RoleForm(request.POST))["role"]
    set_role(member.project, user, role)
    messages.success(request, f"{user}'s role is now {role}." if role else f"{user} has left the project.")
    return redirect("projects") if user == member.user and not role else redirect("team", member.project.slug)


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        return render(request, "projects/join.html", status=404)
    form = NewUserForm(request.POST if request.method == "POST" else None)
    if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
        with transaction.atomic():
            user = request.user if isinstance(request.user, User) else form.save()
            accept_invitation(invitation, user)
        if not request.user.is_authenticated:
            sign_in(request, user)
        return redirect("overview", invitation.project.slug)
    return render(request, "projects/join.html", {"invitation": invitation, "form": form})


def _team_page(request: HttpRequest, member: Member, path: str = "", purpose: str = "") -> HttpResponse:
    context = {
        "memberships": member.project.memberships.select_related("user").order_by("user__username"),
        "invitations": open_invitations().filter(project=member.project).select_related("invited_by"),
        "roles": Role.choices,
        "link": path and request.build_absolute_uri(path),
        "purpose": purpose,
        "is_loopback": split_domain_port(request.get_host())[0] in LOOPBACK,
    }
    return render(request, "projects/team.html", context)
