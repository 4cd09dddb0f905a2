"""Objects in S3-compatible buckets, by their `s3://bucket/key` address. boto3 is imported on first use."""

import functools
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.conf import settings

from judging.errors import Refused
from labeler.storage import StorageFailed

SCHEME = "s3://"
IN_MEMORY_BYTES = 8 * 2**20


def is_in_bucket(path: str) -> bool:
    return path.startswith(SCHEME)


def bucket_and_key(address: str) -> tuple[str, str]:
    bucket, _, key = address.removeprefix(SCHEME).partition("/")
    return bucket, key


def client_config(endpoint: str | None) -> Any:
    from botocore.config import Config

    # Some S3-compatible servers refuse the CRC32 headers that boto3 adds by default.
    checksums = "when_required" if endpoint else "when_supported"
    return Config(
        # Short, since a job's item waits and tries again by itself, and a web request should not hang on.
        connect_timeout=5,
        read_timeout=60,
        retries={"mode": "standard", "total_max_attempts": 2},
        request_checksum_calculation=checksums,
        response_checksum_validation=checksums,
    )


def bucket_client() -> Any:
    return _client_for(settings.S3_ENDPOINT)


@functools.cache
def _client_for(endpoint: str | None) -> Any:
    try:
        import boto3
    except ImportError:
        raise Refused("Buckets need boto3. Install Truemark with its `s3` extra.") from None
    return boto3.Session().client("s3", endpoint_url=endpoint, config=client_config(endpoint))


@contextmanager
def reaching_bucket(action: str) -> Iterator[None]:
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StorageFailed(f"The bucket cannot {action}: {error}") from error


def fetch_object(client: Any, bucket: str, key: str) -> IO[bytes]:
    """Copies an object whole, so that a failure comes before any of a response. The caller closes the copy."""
    copy = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    with reaching_bucket("be read"):
        try:
            body = client.get_object(Bucket=bucket, Key=key)["Body"]
        except client.exceptions.NoSuchKey:
            raise FileNotFoundError(key) from None
        for chunk in body.iter_chunks(2**20):
            copy.write(chunk)
    copy.seek(0)
    return copy


def open_object(address: str, sha256: str) -> IO[bytes]:
    """Fetches an image that was registered in a bucket, and refuses it if it has changed since."""
    try:
        file = fetch_object(bucket_client(), *bucket_and_key(address))
    except FileNotFoundError:
        raise Refused(f"{address} was registered in place, and is no longer in its bucket.") from None
    if hashlib.file_digest(file, "sha256").hexdigest() != sha256:  # type: ignore[arg-type]
        file.close()
        raise Refused(f"{address} was registered in place, and has been changed since.")
    file.seek(0)
    return file
