"""One-time sign-in links, which only the server's operator can make."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from labeler.accounts.models import User


class _LinkTokens(PasswordResetTokenGenerator):
    key_salt = "truemark.sign-in-link"

    def _make_hash_value(self, user: AbstractBaseUser, timestamp: int) -> str:
        # Signing in changes `last_login`, which is what spends the link.
        assert isinstance(user, User)
        return (
            f"{user.pk}{user.password}{user.session_salt}{user.last_login and user.last_login.timestamp()}{timestamp}"
        )


def sign_in_path(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, _LinkTokens().make_token(user)])


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if _LinkTokens().check_token(user, token) else None
