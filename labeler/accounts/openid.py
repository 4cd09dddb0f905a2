"""The OpenID Connect exchange with the operator's provider. Authlib checks the state, the nonce and the ID token."""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from judging.errors import Refused

TIMEOUT_SECONDS = 10
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claims:
    """What the provider says about a person."""

    issuer: str
    subject: str
    name: str
    email: str  # empty unless the provider has verified it
    groups: list[str]


def redirect_to_provider(request: HttpRequest, back_to: str) -> HttpResponse:
    with _provider() as provider:
        response: HttpResponse = provider.authorize_redirect(request, back_to)
    return response


def read_claims(request: HttpRequest) -> Claims:
    """Checks the provider's answer, in the request with which it sends the browser back."""
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        if not (said := token.get("id_token") and token.get("userinfo")):
            raise Refused("The provider sent no ID token. It has to speak OpenID Connect, not only OAuth 2.")
        if "userinfo_endpoint" in provider.server_metadata:  # many keep the address and the groups out of the token
            said = {**provider.userinfo(token=token), **said}
    email, groups = str(said.get("email") or ""), said.get(settings.OIDC_GROUPS_CLAIM) or []
    return Claims(
        issuer=said["iss"],
        subject=said["sub"],
        name=str(said.get("preferred_username") or email or said.get("name") or "").partition("@")[0],
        email=email if said.get("email_verified") in (True, "true") else "",
        groups=list(map(str, groups if isinstance(groups, list) else [groups])),
    )


@contextmanager
def _provider() -> Iterator[Any]:
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.base_client import MismatchingStateError

    issuer = settings.OIDC_ISSUER
    try:
        provider = _client(issuer, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET, *settings.OIDC_SCOPES)
        if str(named := provider.load_server_metadata().get("issuer")).rstrip("/") != issuer:
            raise Refused(f"The provider calls itself {named}, but TRUEMARK_OIDC_ISSUER is {issuer}.")
        yield provider
    except MismatchingStateError:
        raise Refused("That sign-in was used, has expired, or began in another browser. Try again.") from None
    except AuthlibBaseError as error:
        logger.warning("Single sign-on failed: %r", str(error))
        raise Refused(f"The provider did not sign you in ({error.error or 'no cause given':.40}).") from None
    except OSError as error:  # as all errors of `requests` are
        logger.warning("The provider %s cannot be used: %s", issuer, error)
        raise Refused(f"The provider at {issuer} does not answer as it should. Try again in a while.") from None


@functools.lru_cache(maxsize=1)  # it keeps the provider's addresses and keys
def _client(issuer: str, client_id: str, secret: str, *scopes: str) -> Any:
    from authlib.integrations.django_client import OAuth

    scope = " ".join(dict.fromkeys(["openid", *scopes]))
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": scope, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )
