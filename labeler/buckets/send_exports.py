"""Sends an export's files to a prefix in a bucket."""

import mimetypes
import zipfile
from concurrent.futures import ThreadPoolExecutor

from django.core.files.storage import default_storage
from django.db import transaction
from django.shortcuts import get_object_or_404

from judging.errors import Refused
from labeler.buckets.job_kinds import SEND
from labeler.buckets.prefixes import export_prefixes, within
from labeler.datasets.bucket_objects import bucket_and_key, bucket_client, reaching_bucket
from labeler.exchange.exports.bundle import MANIFEST
from labeler.exchange.exports.write_exports import archive_name, writer_of
from labeler.exchange.job_kinds import EXPORT
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.projects.access import Member
from labeler.storage import StorageFailed

THREADS = 8


@transaction.atomic
def send_export(member: Member, export_id: int, address: str) -> Job:
    """Starts a job that waits for the export, and then sends it to a folder of its own under the address."""
    project = member.project
    export = get_object_or_404(project.jobs, pk=export_id, kind=EXPORT.name)
    member.require(writer_of(export.settings["format"]).role)
    folder = f"{within(export_prefixes(project), address)[1]}{project.slug}-{export.settings['format']}-{export.pk}/"
    job = start_job(project, SEND, f"Send an export to {folder}", [Item(name=folder)], member.user)
    job.after = export
    job.save(update_fields=["after"])
    return job


def send_item(item: Item) -> Store:
    export, folder = item.job.after, within(export_prefixes(item.job.project), item.name)[1]
    if not (export and export.items.filter(state=Item.State.DONE).exists()):
        raise Refused("the export did not finish; retry it, and then this")
    if not default_storage.exists(archive_name(export)):
        raise Refused("the export's files are no longer kept; export again")
    client, (bucket, prefix) = bucket_client(), bucket_and_key(folder)
    with default_storage.open(archive_name(export)) as file, zipfile.ZipFile(file) as archive:

        def send(name: str) -> None:
            media = {"ContentType": mimetypes.guess_type(name)[0] or "application/octet-stream"}
            with archive.open(name) as member, reaching_bucket("be written to"):
                client.upload_fileobj(member, bucket, prefix + name, media)

        names = [name for name in archive.namelist() if not name.endswith("/") and name != MANIFEST]
        try:
            with ThreadPoolExecutor(THREADS) as pool:
                list(pool.map(send, names))
            send(MANIFEST)  # last, so that whoever finds it has all the rest
        except StorageFailed as cause:
            if "AccessDenied" in str(cause) or "NoSuchBucket" in str(cause):  # waiting would not help
                raise Refused(str(cause)) from None
            raise
    return lambda: f"{len(names) + 1:,} files sent"
