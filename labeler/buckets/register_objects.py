"""Imports what is under a bucket's prefix. Images stay there, and annotation files are copied."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.pictures import SUFFIXES
from labeler.accounts.models import User
from labeler.buckets.job_kinds import REGISTER
from labeler.buckets.prefixes import import_prefixes, within
from labeler.datasets.bucket_objects import SCHEME, bucket_and_key, bucket_client, reaching_bucket
from labeler.datasets.models import Image, LinkedFile
from labeler.exchange.imports.find_files import Source, is_system_file, refused_source
from labeler.exchange.imports.last_steps import add_last_steps
from labeler.exchange.imports.read_files import import_item
from labeler.exchange.imports.sort_files import Intake, skipped_item
from labeler.exchange.imports.stages import Stage
from labeler.exchange.options import ImportOptions
from labeler.jobs.control import add_items, start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.projects.models import Project
from labeler.storage import StorageFailed

PAGE = 100  # objects that one item lists, and holds on disk while it sorts them
THREADS = 8
MAX_BYTES = 2**30
# An object has to be fetched to be recognised, so videos, archives and the like are passed over by name.
FETCHED = SUFFIXES | {
    "",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xml",
    ".txt",
    ".csv",
    ".tsv",
    ".yaml",
    ".yml",
    ".names",
    ".parquet",
}


@dataclass(frozen=True)
class Object:
    address: str
    name: str  # from the listed prefix, so that it is the same whichever folder was asked for
    size: int
    etag: str


def register_prefix(project: Project, user: User | None, address: str, **options: Any) -> Job:
    """Starts importing what is new under the address. `options` are those of `ImportOptions`."""
    (listed, address), checked = within(import_prefixes(project), address), ImportOptions.read(**options)
    if checked.dry_run:
        raise Refused("An import from a bucket has no dry run.")
    try:
        if not _list(listed, address, "", 1)[0]:
            raise Refused(f"There is nothing under {address}.")
    except StorageFailed as cause:  # said now, where the job would wait a quarter of an hour for it to pass
        raise Refused(str(cause)) from None
    return start_job(project, REGISTER, f"Import {address}", [_listing(address, "")], user, **checked.model_dump())


def address_of(job: Job) -> str:
    return job.title.removeprefix("Import ")


def register_item(item: Item) -> Store:
    if "prefix" not in item.payload:
        return import_item(item)
    listed, address = within(import_prefixes(item.job.project), item.payload["prefix"])
    objects, token = _list(listed, address, item.payload["token"], PAGE)
    files = [one for one in objects if not one.address.endswith("/") and not is_system_file(one.name)]
    new, wanted, items = _unknown(item.job.project, files), [], []
    for one in new:
        if PurePosixPath(one.name).suffix.lower() in FETCHED:
            wanted.append(one)
        else:
            items.append(skipped_item(repr(one.name)[1:-1], "not named as an image or an annotation file is"))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(THREADS) as pool:
        copies = (Path(folder, str(number)) for number in range(len(wanted)))
        items += Intake(item.job).items(pool.map(_fetched, wanted, copies))

    def store() -> str:
        add_items(item.job, [*items, *([_listing(address, token)] if token else [])])
        add_last_steps(item.job)
        told, known = f"{len(files):,} object{pluralize(len(files))} listed", len(files) - len(new)
        return f"{told}, {known:,} already in the project" if known else told

    return store


def _listing(address: str, token: str) -> Item:
    return Item(name=address, stage=Stage.ARCHIVE, payload={"prefix": address, "token": token})


def _list(listed: str, address: str, token: str, limit: int) -> tuple[list[Object], str]:
    """A page of objects, and the token of the next page if there is one."""
    (bucket, prefix), more = bucket_and_key(address), {"ContinuationToken": token} if token else {}
    client = bucket_client()
    with reaching_bucket("be listed"):
        page = client.list_objects_v2(Bucket=bucket, Prefix=prefix, MaxKeys=limit, **more)
    found = ((f"{SCHEME}{bucket}/{entry['Key']}", entry) for entry in page.get("Contents", []))
    objects = [Object(at, at.removeprefix(listed), entry["Size"], entry["ETag"]) for at, entry in found]
    return objects, page.get("NextContinuationToken", "") if page["IsTruncated"] else ""


def _unknown(project: Project, objects: Sequence[Object]) -> list[Object]:
    """Leaves out the images that the project has, if their ETags say that they are unchanged.

    Those in the bin too, or each look for new objects would undo the deleting.
    """
    names = [one.name for one in objects if one.name.isprintable()]
    hashes = dict(
        Image.with_deleted.filter(project=project, name__in=names).order_by("pk").values_list("name", "sha256")
    )
    etags = dict(LinkedFile.objects.filter(pk__in=hashes.values()).values_list("sha256", "stamp"))
    return [one for one in objects if etags.get(hashes.get(one.name, "")) != one.etag]


def _fetched(one: Object, copy: Path) -> Source:
    if one.size > MAX_BYTES:
        return refused_source(one.name, f"an object in a bucket has a limit of {MAX_BYTES // 2**30} GiB")
    client, (bucket, key) = bucket_client(), bucket_and_key(one.address)
    with reaching_bucket("be read"):
        try:
            answer = client.get_object(Bucket=bucket, Key=key)
        except client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] not in (403, 404):
                raise
            return refused_source(one.name, f"the bucket does not give it out: {error.response['Error']['Code']}")
        with copy.open("wb") as file:
            file.writelines(answer["Body"].iter_chunks(2**20))
    return Source(one.name, lambda: copy.open("rb"), copy.stat().st_size, link=(one.address, one.etag))
