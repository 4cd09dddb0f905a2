"""Files in an S3-compatible bucket, where an object appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from labeler.storage import StorageFailed

IN_MEMORY_BYTES = 8 * 2**20
# Short, since a job's item waits and tries again by itself, and a web request should not hang on.
CLIENT = Config(connect_timeout=5, read_timeout=60, retries={"mode": "standard", "total_max_attempts": 2})


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=CLIENT, **options)

    def probe(self) -> None:
        with _reaching("be reached"):
            self.connection.meta.client.head_bucket(Bucket=self.bucket_name)

    def exists(self, name: str) -> bool:
        with _reaching("be reached"):
            return bool(super().exists(name))

    def size(self, name: str) -> int:
        with _reaching("be reached"):
            return int(super().size(name))

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _reaching("be listed"):
            folders, files = super().listdir(name)
        return folders, files

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        """Fetched at once, so that a failure comes before any of a response is sent."""
        copy = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 - the caller closes it
        with _reaching("be read"):
            client = self.connection.meta.client
            try:
                body = client.get_object(Bucket=self.bucket_name, Key=self._normalize_name(name))["Body"]
            except client.exceptions.NoSuchKey:
                raise FileNotFoundError(name) from None
            for chunk in body.iter_chunks(2**20):
                copy.write(chunk)
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: File[bytes]) -> str:
        with _reaching("be written to"):
            return str(super()._save(name, content))


@contextmanager
def _reaching(action: str) -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StorageFailed(f"The bucket cannot {action}: {error}") from error
