"""Signing in: by password, by link, and after a password was forgotten."""

from typing import Any

from axes.utils import reset as end_pause
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from judging.errors import Refused
from labeler.accounts.links import user_of_link
from labeler.accounts.mail_links import mail_reset_links
from labeler.accounts.models import User
from labeler.accounts.users import may_have_password, sign_in

BY_LINK = "signed_in_by_link"


def sign_in_context(request: HttpRequest) -> dict[str, Any]:
    """The ways in that the operator has set up."""
    provider = settings.OIDC_ISSUER and settings.OIDC_NAME
    return {"provider": provider, "takes_passwords": settings.TAKES_PASSWORDS, "sends_mail": settings.SENDS_MAIL}


def next_path(request: HttpRequest) -> str:
    """Where the query asks to go after signing in, if that is on this site."""
    target = request.GET.get("next", "")
    return target if target.startswith("/") and url_has_allowed_host_and_scheme(target, None) else ""


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.TAKES_PASSWORDS:
            raise Refused(f"Passwords are turned off here. Sign in with {settings.OIDC_NAME}.")
        return super().post(request, *args, **kwargs)


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    target = next_path(request)
    if user := user_of_link(user_id, token):
        sign_in(request, user)
        request.session[BY_LINK] = True
        # An operator who is only trying Truemark out needs none: `truemark up` prints a link at each start.
        if may_have_password(user) and (user.has_usable_password() or not user.is_superuser):
            messages.info(request, "That link is now used up. Set a password on your account page, for next time.")
            target = target or "account"
    elif request.user.pk != user_id:
        messages.error(request, "That link was used or has expired. `truemark user link NAME` makes a new one.")
        return redirect("sign-in")
    return redirect(target or "projects")


class ForgottenForm(forms.Form):
    name = forms.CharField(label="Your name or email address", max_length=254)


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(request.POST if request.method == "POST" else None)
    if settings.SENDS_MAIL and form.is_valid():
        mail_reset_links(form.cleaned_data["name"])
        messages.info(request, "If that account has a confirmed address, a link is on its way. It lasts a day.")
        return redirect("sign-in")
    return render(request, "accounts/forgot_password.html", {"form": form})


class ResetPassword(PasswordResetConfirmView):
    """Sets a new password by a mailed link. Only that spends the link, since mail scanners open links too."""

    template_name = "accounts/reset_password.html"
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("projects")

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if isinstance(user, User) and user.is_active and may_have_password(user) else None

    def form_valid(self, form: Any) -> HttpResponse:
        end_pause(username=form.user.username)
        messages.success(self.request, "Your password is set.")
        return super().form_valid(form)
