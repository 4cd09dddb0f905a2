from django.conf import settings
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from judging.errors import Refused
from labeler.accounts.models import User

OPERATOR_NAME = "admin"


def signed_in_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User), "the middleware lets no stranger this far"
    return request.user


def sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")


def may_have_password(user: User) -> bool:
    """Whether passwords are on, and single sign-on did not make this account.

    A password would outlive the person's account at the provider.
    """
    is_providers = bool(settings.OIDC_ISSUER) and not user.has_usable_password() and user.identities.exists()
    return settings.TAKES_PASSWORDS and not is_providers


def get_or_add_user(name: str) -> User:
    """Finds the account, or makes one with no password. Its owner signs in by a link and then sets one."""
    if user := User.objects.filter(username=User.normalize_username(name)).first():
        return user
    user = User(username=name)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refused(f"{name!r}: {' '.join(error.messages)}") from None
    user.save()
    return user


def operator() -> User:
    """The first superuser, made if there is none."""
    if user := User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first():
        return user
    name = OPERATOR_NAME
    while User.objects.filter(username=name).exists():  # never promote someone who only took the name
        name += "_"
    return User.objects.create_superuser(name)
