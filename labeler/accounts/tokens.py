"""API tokens. Only a hash is stored, so a copy of the database signs nobody in."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from labeler.accounts.models import ApiToken, User
from labeler.statements import select

USE_PRECISION = timedelta(minutes=5)  # saves a write on nearly every request


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str) -> str:
    secret = f"tm_{secrets.token_hex(24)}"
    ApiToken.objects.create(user=user, name=name, digest=digest(secret), hint=secret[:8])
    return secret


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = next(iter(select(ApiToken, "user", digest=digest(key))), None)
        if token is None or not token.user.is_active:
            raise AuthenticationFailed("The token is unknown or was revoked.")
        now = timezone.now()
        if token.last_used is None or now - token.last_used > USE_PRECISION:
            ApiToken.objects.filter(pk=token.pk).update(last_used=now)
        return token.user, token
