from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from labeler.accounts.links import user_of_link
from labeler.accounts.models import User
from labeler.accounts.tokens import issue_token
from labeler.accounts.users import sign_in, signed_in_user
from labeler.forms import cleaned

BY_LINK = "signed_in_by_link"


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80)


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := user_of_link(user_id, token):
        sign_in(request, user)
        request.session[BY_LINK] = True
    elif request.user.pk != user_id:
        messages.error(request, "That link was used or has expired. `truemark user link NAME` makes a new one.")
        return redirect("sign-in")
    target = request.GET.get("next", "")
    is_local = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return redirect(target if is_local else "projects")


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    form = _password_form(request, user, bind=request.method == "POST")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@require_POST
@never_cache
def add_token(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    secret = issue_token(user, cleaned(TokenForm(request.POST))["name"])
    context = {"form": _password_form(request, user, bind=False), "secret": secret}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    get_object_or_404(signed_in_user(request).tokens, pk=token_id).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


def _password_form(request: HttpRequest, user: User, *, bind: bool) -> "SetPasswordForm[User]":
    # A link is also how someone who forgot their password gets back in, so it stands for the old one.
    knows_one = user.has_usable_password() and not request.session.get(BY_LINK)
    return (PasswordChangeForm if knows_one else SetPasswordForm)(user, request.POST if bind else None)
