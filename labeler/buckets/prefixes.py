"""Which prefixes a project may use: only those under one that the operator lists."""

from collections.abc import Sequence

from django.conf import settings

from judging.errors import Refused
from labeler.projects.find_projects import is_called
from labeler.projects.models import Project

MAX_ADDRESS = 700  # bytes. A key has at most 1,024, and its file's name follows.


def import_prefixes(project: Project) -> list[str]:
    return _listed(project, settings.IMPORT_BUCKETS)


def export_prefixes(project: Project) -> list[str]:
    return _listed(project, settings.EXPORT_BUCKETS)


def has_buckets(project: Project) -> bool:
    return bool(import_prefixes(project) or export_prefixes(project))


def within(prefixes: Sequence[str], address: str) -> tuple[str, str]:
    """The widest of the listed prefixes that holds the address, and the address with a slash at its end."""
    address = address.strip().removesuffix("/") + "/"
    # Some servers resolve `..` as a file system does, which would lead out of the prefix.
    parts = set(address.replace("\\", "/").split("/")[2:-1])
    if not address.isprintable() or len(address.encode()) > MAX_ADDRESS or parts & {"", ".", ".."}:
        raise Refused("Give an address such as s3://bucket/photos/, with no empty part, `.` or `..` in it.")
    if listed := min((prefix for prefix in prefixes if address.startswith(prefix)), key=len, default=None):
        return listed, address
    raise Refused(f"{address} is not under a prefix that the operator lists for this: {', '.join(prefixes) or 'none'}.")


def _listed(project: Project, entries: Sequence[tuple[str, str]]) -> list[str]:
    return [prefix for name, prefix in entries if not name or is_called(project, name)]
