"""A person's own account: password, address and API tokens."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from judging.errors import Refused
from labeler.accounts.mail_links import confirm_address, mail_confirmation
from labeler.accounts.models import User
from labeler.accounts.pages import BY_LINK
from labeler.accounts.show_once import redirect_showing, render_showing
from labeler.accounts.tokens import issue_token
from labeler.accounts.users import may_have_password, signed_in_user
from labeler.forms import cleaned
from labeler.projects.access import projects_of

LIVES = [("7", "7 days"), ("30", "30 days"), ("90", "90 days"), ("365", "A year"), ("", "Until revoked")]


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80)
    days = forms.TypedChoiceField(
        label="Lasts", choices=LIVES, coerce=int, empty_value=None, required=False, initial="90"
    )
    project = forms.TypedChoiceField(label="Works in", coerce=int, empty_value=None, required=False)
    is_read_only = forms.TypedChoiceField(
        label="May", choices=[("", "Do what you can"), ("1", "Only read and export")], coerce=bool, required=False
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        projects = projects_of(user).order_by("slug").values_list("pk", "name")
        self.fields["project"].choices = [("", "All your projects"), *projects]  # type: ignore[attr-defined]


class EmailForm(forms.Form):
    email = forms.EmailField(required=False, max_length=254)


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    # A link is also how someone who forgot their password gets back in, so it stands for the old one.
    knows_one = user.has_usable_password() and not request.session.get(BY_LINK)
    kind = PasswordChangeForm if knows_one else SetPasswordForm
    form = kind(user, request.POST if request.method == "POST" else None) if may_have_password(user) else None
    if form and form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    context = {
        "form": form,
        "token_form": TokenForm(user),
        "tokens": user.tokens.select_related("project").order_by("pk"),
        "is_connected": user.identities.filter(issuer__in=[settings.OIDC_ISSUER, f"{settings.OIDC_ISSUER}/"]).exists(),
    }
    return render_showing(request, lambda shown: render(request, "accounts/account.html", context | shown))


@require_POST
def add_token(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    values = cleaned(TokenForm(user, request.POST))
    secret = issue_token(
        user,
        values["name"],
        days=values["days"],
        project_id=values["project"],
        is_read_only=bool(values["is_read_only"]),
    )
    return redirect_showing(request, reverse("account"), secret=secret)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    get_object_or_404(signed_in_user(request).tokens, pk=token_id).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@require_POST
def change_email(request: HttpRequest) -> HttpResponse:
    user, address = signed_in_user(request), cleaned(EmailForm(request.POST))["email"]
    if not address:
        user.email = ""
        user.save(update_fields=["email"])
        messages.success(request, "You get no mail from Truemark.")
    elif not settings.SENDS_MAIL:
        raise Refused("This server sends no mail.")
    elif address != user.email:
        mail_confirmation(user, address)
        messages.info(request, f"Open the link that was sent to {address}. Until then, nothing changes.")
    return redirect("account")


@require_GET
def confirm_email(request: HttpRequest, token: str) -> HttpResponse:
    try:
        confirm_address(signed_in_user(request), token)
        messages.success(request, "Your address is confirmed.")
    except Refused as cause:
        messages.error(request, str(cause))
    return redirect("account")
