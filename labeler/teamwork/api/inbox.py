"""Each person's inbox."""

from datetime import datetime

from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.teamwork.models import Notice
from labeler.teamwork.notices import inbox_of, mark_read


class NoticeResource(Resource):
    id: int
    kind: Notice.Kind
    sender: str
    headline: str
    text: str
    image: int | None
    thread: int | None
    assignment: int | None
    is_read: bool
    created: datetime


class InboxQuery(PageQuery):
    is_read: bool | None = None


class ReadNotices(Body):
    notices: list[RowId] | None = Field(None, max_length=1000, description="With none, all of them.")


@endpoint("GET", Role.VIEWER)
def list_notices(request: Request, member: Member, query: InboxQuery) -> Page[NoticeResource]:
    """List your inbox, the newest first."""
    notices = inbox_of(member).filter(**query.given("is_read")).select_related("sender")
    return page_of(request, query, notices, ["-pk"], each(_notice))


@endpoint("POST", Role.VIEWER)
def read_notices(request: Request, member: Member, body: ReadNotices) -> None:
    """Mark notices as read, which also keeps them from being mailed."""
    mark_read(inbox_of(member) if body.notices is None else inbox_of(member).filter(pk__in=body.notices))


def _notice(notice: Notice) -> NoticeResource:
    ids = {name: getattr(notice, f"{name}_id") for name in ("image", "thread", "assignment")}
    return NoticeResource.of(notice, sender=notice.sender.username, **ids)
