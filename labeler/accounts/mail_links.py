"""Links that are sent by mail: to confirm an address, and to reset a password."""

import logging
import threading
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.mail import send_mail
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.accounts.send_mail import mail_to
from labeler.accounts.users import may_have_password

PAUSE = timedelta(minutes=1)  # between two of these mails for one account
logger = logging.getLogger(__name__)


def mail_confirmation(user: User, address: str) -> None:
    if not _takes_turn(user):
        raise Refused("A mail was sent less than a minute ago. Wait a little, and try again.")
    link = settings.SITE_URL + reverse("confirm-email", args=[signing.dumps(address, salt=_salt(user))])
    text = f"Open this link within a day, signed in as {user}, to get Truemark's mail here:\n\n{link}\n"
    try:
        send_mail("Confirm your address for Truemark", text, None, [address])
    except OSError as error:
        logger.warning("Mail could not be sent: %s", error)
        raise Refused("The mail server did not take the mail. Check the address, or tell the operator.") from None


def confirm_address(user: User, token: str) -> None:
    try:
        user.email = signing.loads(token, salt=_salt(user), max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        raise Refused("That link was used, has expired, or is for another account.") from None
    user.save(update_fields=["email"])


def mail_reset_links(name_or_address: str) -> None:
    """Mails a link to each such account, in the background, so that nothing shows whether one exists."""
    named = User.objects.filter(Q(username=name_or_address) | Q(email__iexact=name_or_address), is_active=True)
    for user in named.exclude(email=""):
        if may_have_password(user) and _takes_turn(user):
            place = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
            link = settings.SITE_URL + reverse("reset-password", args=place)
            threading.Thread(target=_mail_reset_link, args=[user, link]).start()


def _mail_reset_link(user: User, link: str) -> None:
    text = f"Open this link within a day to set a new password for {user}:\n\n{link}\n\n"
    try:
        mail_to(user, "Reset your Truemark password", f"{text}If you did not ask for it, nothing has changed.\n")
    except OSError as error:
        logger.error("A password reset for %s could not be mailed: %s", user, error)


def _takes_turn(user: User) -> bool:
    """Whether the account may be mailed now. If so, it starts the next pause."""
    now = timezone.now()
    return bool(User.objects.filter(pk=user.pk).exclude(last_mailed__gt=now - PAUSE).update(last_mailed=now))


def _salt(user: User) -> str:
    return f"truemark.confirm-email {user.pk} {user.email}"  # so confirming spends the link
