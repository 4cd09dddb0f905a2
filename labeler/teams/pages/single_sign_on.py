"""Signing in through the operator's OpenID Connect provider."""

import time
from dataclasses import asdict

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from judging.errors import Refused
from labeler.accounts.openid import Claims, read_claims, redirect_to_provider
from labeler.accounts.pages import next_path
from labeler.accounts.users import sign_in, signed_in_user
from labeler.teams.admit_people import admit_person, connect_identity, known_identity

NEXT, OFFERED = "sso_next", "sso_offered"  # keys in the session
OFFER_SECONDS = 600


@login_not_required
@require_GET
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    """Sends the browser to the provider. It is a link, since our policy lets no form lead to another host."""
    back = reverse("sso-callback")
    try:
        _require_provider()
        request.session[NEXT] = next_path(request)
        back = settings.SITE_URL + back if settings.SITE_URL else request.build_absolute_uri(back)
        return redirect_to_provider(request, back)
    except Refused as cause:
        return _refuse(request, cause)


@login_not_required
@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    try:
        _require_provider()
        claims = read_claims(request)
        identity = known_identity(claims)
        if request.user.is_authenticated and (identity is None or identity.user != request.user):
            request.session[OFFERED] = time.time(), asdict(claims)
            return redirect("sso-connect")
        target = request.session.pop(NEXT, "")
        sign_in(request, admit_person(claims))
    except Refused as cause:
        return _refuse(request, cause)
    request.session.set_expiry(settings.OIDC_SESSION)  # the provider is then asked again
    return redirect(target or "projects")


def connect(request: HttpRequest) -> HttpResponse:
    """Asks before connecting an identity, since any page could have sent the browser to the provider."""
    offered, values = request.session.get(OFFERED, (0, {}))
    if time.time() - offered > OFFER_SECONDS:
        return redirect("account")
    claims = Claims(**values)
    if request.method == "POST":
        del request.session[OFFERED]
        connect_identity(signed_in_user(request), claims)
        messages.success(request, f"You can now sign in with {settings.OIDC_NAME}.")
        return redirect("account")
    try:
        return render(request, "accounts/connect.html", {"claims": claims, "identity": known_identity(claims)})
    except Refused as cause:
        return _refuse(request, cause)


def _require_provider() -> None:
    if not settings.OIDC_ISSUER:
        raise Refused("This server has no single sign-on.")


def _refuse(request: HttpRequest, cause: Refused) -> HttpResponse:
    messages.error(request, str(cause))
    return redirect("account" if request.user.is_authenticated else "sign-in")
