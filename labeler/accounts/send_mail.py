"""Mail to people, through the operator's server."""

from django.conf import settings
from django.core.mail import send_mail

from labeler.accounts.models import User


def can_mail(user: User) -> bool:
    return settings.SENDS_MAIL and user.is_active and bool(user.email)


def mail_to(user: User, subject: str, text: str) -> None:
    """Mails a person, if they can be mailed. Raises `OSError` if the server is down or refuses."""
    if can_mail(user):
        send_mail(" ".join(subject.split()), text, None, [user.email])
