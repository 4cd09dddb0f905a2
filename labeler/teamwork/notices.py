"""Each person's inbox, and the mail that follows for what they have not seen."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from labeler.accounts.models import User
from labeler.accounts.send_mail import can_mail, mail_to
from labeler.projects.access import Member
from labeler.statements import run_query
from labeler.teamwork.models import Notice

MAIL_AFTER = timedelta(minutes=2)  # so that a run of notices makes one mail, and those read meanwhile make none
RETRY_AFTER, GIVE_UP_AFTER = timedelta(minutes=10), timedelta(days=2)
MOST_IN_MAIL = 20
logger = logging.getLogger(__name__)


def notify(people: Iterable[User], sender: User, project_id: int, kind: Notice.Kind, **about: Any) -> None:
    """Puts a notice in each one's inbox, but not in the sender's."""
    due, own = timezone.now() + MAIL_AFTER, {"project_id": project_id, "sender": sender, "kind": kind}
    Notice.objects.bulk_create(
        Notice(user=user, mail_due=due if can_mail(user) else None, **own, **about) for user in set(people) - {sender}
    )


def inbox_of(member: Member) -> QuerySet[Notice]:
    return _standing(Notice.objects.filter(user=member.user, project=member.project))


def count_unread(member: Member) -> int:
    """Counts the unread notices of `inbox_of`, in plain SQL since every page asks."""
    sql = """
        SELECT COUNT(*) FROM teamwork_notice n LEFT JOIN datasets_image i ON i.id = n.image_id
        LEFT JOIN datasets_review r ON r.id = n.review_id
        WHERE n.user_id = {user} AND n.project_id = {project} AND NOT n.is_read
        AND COALESCE(i.binned, 0) = 0 AND NOT COALESCE(r.is_undone, FALSE)
    """
    return int(run_query(sql, user=member.user.pk, project=member.project.pk)[0][0])


def mark_read(notices: QuerySet[Notice]) -> None:
    notices.filter(is_read=False).update(is_read=True, mail_due=None)


def mail_notices() -> None:
    """One mail for each person and project. If the server refuses, it is tried again for two days."""
    now = timezone.now()
    for user, project in set(Notice.objects.filter(mail_due__lte=now).values_list("user", "project")):
        waiting = Notice.objects.filter(user=user, project=project, mail_due__isnull=False)
        with transaction.atomic():  # which claims them, against other workers
            due = dict(waiting.select_for_update().values_list("pk", "mail_due"))
            if not any(time and time <= now for time in due.values()):
                continue
            claimed = waiting.filter(pk__lte=max(due))
            claimed.update(mail_due=now + RETRY_AFTER)
        try:
            _mail(list(_standing(claimed).select_related("user", "project", "sender").order_by("pk")))
        except OSError as error:
            logger.warning("Notices could not be mailed: %s", error)
            claimed = claimed.filter(created__lt=now - GIVE_UP_AFTER)
        claimed.update(mail_due=None)


def _mail(notices: list[Notice]) -> None:
    if not notices:
        return
    first, more = notices[0], len(notices) - 1
    project = first.project
    parts = [
        "\n".join(filter(None, [notice.headline, notice.text, _link("open-notice", project.slug, notice.pk)]))
        for notice in notices[:MOST_IN_MAIL]
    ]
    subject = f"[{project.name}] {first.headline}{f', and {more} more' if more else ''}"
    mail_to(first.user, subject, "\n\n".join([*parts, f"Your inbox: {_link('inbox', project.slug)}\n"]))


def _link(name: str, *place: object) -> str:
    return f"{settings.SITE_URL}{reverse(name, args=place)}"


def _standing(notices: QuerySet[Notice]) -> QuerySet[Notice]:
    """Without those whose image is deleted, or whose sending back was undone."""
    return notices.exclude(image__binned__gt=0).exclude(review__is_undone=True)
