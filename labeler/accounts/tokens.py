"""API tokens. Only a hash is stored, so a copy of the database signs nobody in."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from judging.errors import Refused
from labeler.accounts.models import ApiToken, User
from labeler.statements import select

USE_PRECISION = timedelta(minutes=5)  # saves a write on nearly every request
MAX_DAYS = 3650


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(
    user: User, name: str, *, days: int | None = None, project_id: int | None = None, is_read_only: bool = False
) -> str:
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise Refused(f"A token lasts from 1 to {MAX_DAYS:,} days, or has no end.")
    limits = {"project_id": project_id, "is_read_only": is_read_only}
    expires = timezone.now() + timedelta(days=days) if days else None
    secret = f"tm_{secrets.token_hex(24)}"
    ApiToken.objects.create(user=user, name=name, digest=digest(secret), hint=secret[:8], expires=expires, **limits)
    return secret


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = next(iter(select(ApiToken, "user", digest=digest(key))), None)
        if token is None or not token.user.is_active:
            raise AuthenticationFailed("The token is unknown or was revoked.")
        if token.has_expired:
            raise AuthenticationFailed(f"The token expired on {token.expires:%Y-%m-%d}. Make a new one.")
        now = timezone.now()
        if token.last_used is None or now - token.last_used > USE_PRECISION:
            ApiToken.objects.filter(pk=token.pk).update(last_used=now)
        return token.user, token
