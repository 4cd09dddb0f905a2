from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.accounts.show_once import redirect_showing, render_showing
from labeler.accounts.users import sign_in
from labeler.forms import cleaned
from labeler.projects.access import Member, project_view, projects_of
from labeler.projects.models import Project, Role
from labeler.projects.team import (
    accept_invitation,
    add_invitation,
    find_invitation,
    open_invitations,
    set_role,
)
from labeler.teams.pages.people import show_sign_in_link

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
JUST_NOW = timedelta(minutes=5)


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
    context = {
        "memberships": member.project.memberships.select_related("user").order_by("user__username"),
        "invitations": open_invitations().filter(project=member.project).select_related("invited_by"),
        "operators": User.objects.filter(is_superuser=True, is_active=True).order_by("pk"),
        "roles": Role.choices,
        "is_loopback": split_domain_port(request.get_host())[0] in LOOPBACK,
    }
    return render_showing(request, lambda shown: render(request, "projects/team.html", context | shown))


@project_view(Role.OWNER)
@require_POST
def invite(request: HttpRequest, member: Member) -> HttpResponse:
    secret = add_invitation(member.project, cleaned(RoleForm(request.POST))["role"], member.user)
    link, purpose = request.build_absolute_uri(reverse("join", args=[secret])), "It admits one person, within a week."
    return redirect_showing(request, reverse("team", args=[member.project.slug]), link=link, purpose=purpose)


@project_view(Role.OWNER)
@require_POST
def let_back_in(request: HttpRequest, member: Member, user_id: int) -> HttpResponse:
    user = get_object_or_404(member.project.memberships, user_id=user_id).user
    if not member.user.is_superuser:  # an owner could use it to enter that person's other projects
        raise Refused("Only the server's operator can make a sign-in link.")
    return show_sign_in_link(request, user, reverse("team", args=[member.project.slug]))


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
    invitation, is_sent = find_invitation(secret), request.method == "POST"
    form = NewUserForm(request.POST if is_sent else None)
    is_new = not request.user.is_authenticated and settings.TAKES_PASSWORDS
    if is_sent and invitation and (request.user.is_authenticated or (is_new and form.is_valid())):
        try:
            with transaction.atomic():
                user = request.user if isinstance(request.user, User) else form.save()
                accept_invitation(invitation, user)
        except IntegrityError:
            form.add_error("username", "That name has just been taken.")
        else:
            if is_new:
                sign_in(request, user)
            return redirect("overview", invitation.project.slug)
    if is_sent and is_new and (made := _made_just_now(request)):
        sign_in(request, made)
        projects = list(projects_of(made)[:2])
        return redirect("overview", projects[0].slug) if len(projects) == 1 else redirect("projects")
    context = {"invitation": invitation, "form": form}
    return render(request, "projects/join.html", context, status=200 if invitation else 404)


def _made_just_now(request: HttpRequest) -> User | None:
    """The account that this same form has just made, when it was sent twice."""
    name, password = (request.POST.get(field, "").replace("\0", "") for field in ("username", "password1"))
    if not User.objects.filter(username=name, date_joined__gt=timezone.now() - JUST_NOW).exists():
        return None
    return authenticate(request, username=name, password=password)
