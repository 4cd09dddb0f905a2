"""The local store of files, and the error that every store raises."""

import os
import shutil
import tempfile
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

PARTIAL = "partial"  # the folder of files that are being written
MIN_FREE_BYTES = 16 * 2**20


class StorageFailed(Exception):
    """The storage is full, down or refusing. It is no OSError, which readers would take for a fault of the input."""


def require_room(folder: str | os.PathLike[str]) -> None:
    if (free := shutil.disk_usage(folder).free) < MIN_FREE_BYTES:
        raise StorageFailed(f"The disk that holds {folder} is full: {free / 2**20:.1f} MiB are free. Make room on it.")


class AtomicStorage(FileSystemStorage):
    """Local files that appear whole or not at all, even if the process is killed while it writes."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # a name is a content hash or a job's own, so writing it twice is harmless

    def probe(self) -> None:
        Path(self.location).mkdir(exist_ok=True)
        os.scandir(self.location).close()
        require_room(self.location)

    def read_part(self, name: str, start: int, length: int) -> bytes:
        with self.open(name) as file:
            file.seek(start)
            return bytes(file.read(length))

    def _save(self, name: str, content: File[bytes]) -> str:
        try:
            self._write(Path(self.path(name)), content)
        except OSError as error:
            raise StorageFailed(
                f"The folder {self.location} cannot be written to: {error.strerror or error}"
            ) from error
        return name

    def _write(self, path: Path, content: File[bytes]) -> None:
        for folder in (path.parent, Path(self.path(PARTIAL))):
            folder.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=self.path(PARTIAL))
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(content.chunks())
                file.flush()
                os.fsync(file.fileno())
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
