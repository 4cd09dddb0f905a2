"""An image's history, and going back in it."""

from datetime import datetime

from django.http import Http404
from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Query, Resource, endpoint
from labeler.datasets.models import Review
from labeler.datasets.resources import StoredMarkResource, describe_mark
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review import history
from labeler.review.resources import StoredReview, describe_review


class VersionSummary(Resource):
    key: str
    annotation: int
    review: int | None = Field(description="Null where marks arrived from a model or a file.")
    action: Review.Action | None
    who: str
    what: str = Field(description="In words.")
    created: datetime


class VersionResource(VersionSummary):
    marks: list[StoredMarkResource] = Field(description="Each with the `decision` that it had then.")


class History(Resource):
    version: int = Field(description="The image's, which a restore has to name.")
    versions: list[VersionSummary] = Field(description="Oldest first.")


class HistoryQuery(Query):
    last: int | None = Field(None, ge=1, le=10_000, description="Only the latest so many.")


class Restore(Body):
    key: str = Field(description="Of the version to go back to.")
    version: int = Field(description="The image's, as you saw it. If it has been reviewed since, the answer is 409.")


@endpoint("GET", Role.VIEWER)
def get_history(request: Request, member: Member, image_id: int, query: HistoryQuery) -> History:
    """List every version of an image's marks and verdicts."""
    image = get_object_or_404(member.project.images, pk=image_id)
    versions = history.versions_of(image, member, last=query.last)
    return History(version=image.version, versions=[_summary(version) for version in versions])


@endpoint("GET", Role.VIEWER)
def get_version(request: Request, member: Member, image_id: int, version_key: str) -> VersionResource:
    """Fetch the marks as they were in one version."""
    image = get_object_or_404(member.project.images, pk=image_id)
    if (version := history.version_named(image, member, version_key)) is None:
        raise Http404
    marks = [describe_mark(row, decision=verdict and verdict.decision) for row, verdict in version.marks()]
    return VersionResource.of(_summary(version), marks=marks)


@endpoint("POST", Role.LEAD)
def restore_version(request: Request, member: Member, image_id: int, body: Restore) -> StoredReview:
    """Make an earlier version current again.

    This adds a copy of it. Nothing in between is removed.
    """
    image = get_object_or_404(member.project.images, pk=image_id)
    review = history.restore_version(image.pk, member, body.key, body.version)
    return describe_review(review)


def _summary(version: history.Version) -> VersionSummary:
    review = version.review
    return VersionSummary.of(
        version,
        annotation=version.annotation.pk,
        review=review and review.pk,
        action=review and review.action,
        created=version.when,
    )
