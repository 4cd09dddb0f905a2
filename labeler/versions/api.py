"""Versions, and what changed between two."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Query, Resource, each, endpoint, page_of
from labeler.datasets.models import State
from labeler.datasets.resources import ImageFilter
from labeler.errors import Conflict
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.versions import make_versions
from labeler.versions.compare_versions import comparison_of
from labeler.versions.histograms import by_label_and_split
from labeler.versions.models import MAX_NAME, Comparison, Difference, Version, VersionImage
from labeler.versions.sum_differences import Changes, changes_in, differences_in


class NewVersion(Body):
    name: str = Field(min_length=1, max_length=MAX_NAME)
    note: str = Field("", max_length=make_versions.MAX_NOTE)
    filter: ImageFilter = Field(default_factory=ImageFilter, description="Only the images that meet it.")


class DataVersionResource(Resource):
    id: int
    name: str
    note: str
    filter: ImageFilter
    author: str | None = Field(description="Null for the command line.")
    made: datetime = Field(description="The moment that it shows.")
    images: int = Field(description="In whatever state, when it was made.")
    finished: int
    marks: int = Field(description="The accepted ones.")
    splits: dict[str, int] = Field(description="Images by split. Those with none are under an empty name.")


class DataVersionDetail(DataVersionResource):
    erased: int = Field(description="Its images that have been erased since, which exports lack.")
    labels: dict[str, dict[str, int]] = Field(description="Accepted marks by label and split.")
    audit: dict[str, Any] | None = Field(description="An estimate of how many of its accepted labels are wrong.")


class VersionQuery(PageQuery):
    name: str | None = None


class VersionImageResource(Resource):
    image: int
    name: str
    state: State
    split: str
    marks: list[int] = Field(description="The ids of its marks, rejected ones too.")


class ComparisonQuery(Query):
    old: str = Field(description="A version's name.")
    new: str


class DifferenceQuery(ComparisonQuery, PageQuery):
    kind: Difference.Kind | None = None
    label: str | None = None


class DifferenceResource(Resource):
    image: int
    name: str
    kind: Difference.Kind
    label: str
    was: str = Field(description="The label that relabelled marks had.")
    count: int


@endpoint("GET", Role.VIEWER)
def list_data_versions(request: Request, member: Member, query: VersionQuery) -> Page[DataVersionResource]:
    """List the versions, the newest first."""
    versions = make_versions.made_versions(member.project).select_related("user")
    if query.name is not None:
        versions = versions.filter(name=make_versions.spelled(query.name))
    return page_of(
        request, query, versions.defer("labels", "label_ids", "certificates"), ["-pk"], each(_describe_version)
    )


@endpoint("POST", Role.LEAD, status=202)
def add_version(request: Request, member: Member, body: NewVersion) -> JobResource:
    """Freeze images, marks, label names and splits under a name, as a job.

    To download it, give its name to `exports/` as `from_version`.
    """
    version = make_versions.start_version(member.project, body.name, member.user, body.note, body.filter.filters())
    assert version.job is not None
    return describe_job(version.job)


@endpoint("GET", Role.VIEWER)
def get_data_version(request: Request, member: Member, version_id: int) -> DataVersionDetail:
    """Describe a version, with its marks by label and split."""
    version = get_object_or_404(make_versions.made_versions(member.project), pk=version_id)
    return DataVersionDetail.of(version, labels=by_label_and_split(version.counts.accepted), **_summary(version))


@endpoint("DELETE", Role.OWNER)
def delete_version(request: Request, member: Member, version_id: int) -> None:
    """Delete a version for good. Its images and marks stay in the project."""
    make_versions.delete_version(get_object_or_404(member.project.versions, pk=version_id), member.user)


@endpoint("GET", Role.VIEWER)
def list_version_images(
    request: Request, member: Member, version_id: int, query: PageQuery
) -> Page[VersionImageResource]:
    """List a version's images by name, as they were."""
    version = get_object_or_404(make_versions.made_versions(member.project), pk=version_id)
    return page_of(request, query, version.images.all(), ["name"], each(_describe_image))


@endpoint("GET", Role.VIEWER, statuses={JobResource: 202})
def compare_versions(request: Request, member: Member, query: ComparisonQuery) -> Changes | JobResource:
    """Count what changed between two versions.

    The first time that over 1,000 images differ, the answer is a job. Ask again once it has ended.
    """
    comparison = _comparison(member, query)
    return describe_job(comparison.job) if comparison.job and not comparison.is_done else changes_in(comparison)


@endpoint("GET", Role.VIEWER)
def list_differences(request: Request, member: Member, query: DifferenceQuery) -> Page[DifferenceResource]:
    """List the changes behind a comparison's figures, by image name."""
    if not (comparison := _comparison(member, query)).is_done:
        raise Conflict(f"These versions are still being compared, by job {comparison.job_id}.")
    rows = differences_in(comparison, query.kind, query.label)
    return page_of(request, query, rows, ["name", "pk"], each(_describe_difference))


def _comparison(member: Member, query: ComparisonQuery) -> Comparison:
    return comparison_of(*(make_versions.find_version(member.project, name) for name in (query.old, query.new)))


def _describe_version(version: Version) -> DataVersionResource:
    return DataVersionResource.of(version, **_summary(version))


def _describe_image(row: VersionImage) -> VersionImageResource:
    return VersionImageResource.of(row, image=row.image_id)


def _describe_difference(row: Difference) -> DifferenceResource:
    return DifferenceResource.of(row, image=row.image_id)


def _summary(version: Version) -> dict[str, Any]:
    counts = version.counts
    return {
        "filter": ImageFilter.of(version.filters),
        "author": version.user and version.user.username,
        "images": counts.total_images,
        "finished": counts.finished_images,
        "marks": counts.accepted_marks,
        "splits": counts.splits,
    }
