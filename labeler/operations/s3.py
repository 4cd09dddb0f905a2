"""Files in an S3-compatible bucket, where an object appears whole or not at all."""

from typing import Any

from django.core.files import File
from storages.backends.s3 import S3Storage

from labeler.datasets.bucket_objects import client_config, fetch_object, reaching_bucket


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=client_config(options.get("endpoint_url")), **options)

    def probe(self) -> None:
        with reaching_bucket("be reached"):
            self.connection.meta.client.head_bucket(Bucket=self.bucket_name)

    def exists(self, name: str) -> bool:
        with reaching_bucket("be reached"):
            return bool(super().exists(name))

    def size(self, name: str) -> int:
        with reaching_bucket("be reached"):
            return int(super().size(name))

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with reaching_bucket("be listed"):
            folders, files = super().listdir(name)
        return folders, files

    def delete(self, name: str) -> None:
        with reaching_bucket("be written to"):
            super().delete(name)

    def read_part(self, name: str, start: int, length: int) -> bytes:
        part = {"Key": self._normalize_name(name), "Range": f"bytes={start}-{start + length - 1}"}
        with reaching_bucket("be read"):
            return bytes(self.connection.meta.client.get_object(Bucket=self.bucket_name, **part)["Body"].read())

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        return File(fetch_object(self.connection.meta.client, self.bucket_name, self._normalize_name(name)), name)

    def _save(self, name: str, content: File[bytes]) -> str:
        with reaching_bucket("be written to"):
            return str(super()._save(name, content))
