"""Imports from buckets, and exports to them."""

from pydantic import Field
from rest_framework.request import Request

from labeler.api import Body, Resource, endpoint
from labeler.buckets.prefixes import export_prefixes, import_prefixes
from labeler.buckets.register_objects import register_prefix
from labeler.buckets.send_exports import send_export
from labeler.exchange.options import ImportOptions
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role

ADDRESS = Field(description="A listed prefix, or a folder under one.", examples=["s3://bucket/photos/"])


class Buckets(Resource):
    import_from: list[str]
    export_to: list[str]


class NewBucketImport(ImportOptions):
    address: str = ADDRESS


class NewBucketExport(Body):
    address: str = ADDRESS


@endpoint("GET", Role.LEAD)
def get_buckets(request: Request, member: Member) -> Buckets:
    """List the prefixes that the operator lets this project use."""
    return Buckets(import_from=import_prefixes(member.project), export_to=export_prefixes(member.project))


@endpoint("POST", Role.LEAD, status=202)
def import_from_bucket(request: Request, member: Member, body: NewBucketImport) -> JobResource:
    """Import what is under a prefix, as a job.

    Images are not copied. Sending the same again picks up what is new.
    """
    return describe_job(register_prefix(member.project, member.user, **body.model_dump()))


@endpoint("POST", Role.LEAD, status=202)
def send_export_to_bucket(request: Request, member: Member, job_id: int, body: NewBucketExport) -> JobResource:
    """Send an export's files to a new folder under a prefix, as a job.

    It waits for the export. The name of its one item is the folder.
    """
    return describe_job(send_export(member, job_id, body.address))
