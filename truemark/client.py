"""A server and its projects."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx2

from truemark.api import Api
from truemark.errors import TruemarkError
from truemark.jobs import Job
from truemark.shapes import Annotation, Image, Mark, NewMark, Version
from truemark.uploads import upload

Place = str | os.PathLike[str]
PAGE = 1000


class Truemark(Api):
    """A server. `url` and `token` default to the variables TRUEMARK_URL and TRUEMARK_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        url, token = url or os.environ.get("TRUEMARK_URL", ""), token or os.environ.get("TRUEMARK_TOKEN", "")
        if not url.startswith(("http://", "https://")) or not token:
            raise TruemarkError(
                "Give the server's http or https address and a token, or set TRUEMARK_URL and TRUEMARK_TOKEN."
            )
        headers = {"Authorization": f"Token {token.strip()}"}
        super().__init__(httpx2.Client(base_url=url, headers=headers, timeout=timeout), "/api/v1/")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def project(self, name: str) -> "Project":
        """Finds a project by its name or its slug."""
        return Project(self._http, self.get(f"projects/{quote(name.replace('/', '-'))}/")["slug"])

    def add_project(self, name: str) -> "Project":
        return Project(self._http, self.post("projects/", name=name)["slug"])


class Project(Api):
    """The common calls. For any other, `get`, `post`, `each` and the like take a path under the project's."""

    def __init__(self, http: httpx2.Client, slug: str) -> None:
        super().__init__(http, f"/api/v1/projects/{quote(slug)}/")
        self.slug = slug

    def __repr__(self) -> str:
        return f"<Project {self.slug}>"

    def upload(self, path: Place, *, progress: bool | None = None, **options: Any) -> Job:
        """Imports a file, an archive or a folder. `options` are those of `imports/`, such as `accepted=True`."""
        return upload(self, Path(path), progress, options)

    def images(self, **filters: Any) -> Iterator[Image]:
        """The images that meet the gallery's `filters`, such as `state="unmarked"`."""
        return self.each("images/", **{"limit": PAGE} | filters)

    def marks(self, **filters: Any) -> Iterator[Mark]:
        """The current marks, image by image. Filter by `image`, `label`, `decision`, `min_score` or `max_score`."""
        return self.each("marks/", **{"limit": PAGE} | filters)

    def add_marks(self, image: Image | int, marks: Iterable[NewMark], *, author: str, **options: Any) -> Annotation:
        """Posts a model's predictions. `author` is the model's name. Sending the same again changes nothing."""
        path = f"images/{image if isinstance(image, int) else image['id']}/annotations/"
        added: Annotation = self.request(
            "POST", path, is_safe=True, json={"author": author, "marks": list(marks), **options}
        )
        return added

    def start(self, path: str, /, **body: Any) -> Job | None:
        """Posts to any endpoint that answers with a job, such as `plans/start/`. None if there is nothing to do."""
        status = self.post(path, **body)
        return Job(self, status) if status else None

    def job(self, job_id: int) -> Job:
        return Job(self, self.get(f"jobs/{job_id}/"))

    def versions(self) -> Iterator[Version]:
        """The project's versions, the newest first."""
        return self.each("versions/")

    def add_version(self, name: str, *, progress: bool | None = None, **options: Any) -> Version:
        """Freezes the project under a name, and waits for that. `options` are a `note` and a `filter`."""
        Job(self, self.post("versions/", name=name, **options)).wait(progress=progress)
        made: Version = next(self.each("versions/", name=name))
        return made

    def download_version(self, name: str, format: str, to: Place, **options: Any) -> Path:
        """Saves a version's export as a zip. `options` are those of `export`."""
        return self.export(format, to, from_version=name, **options)

    def export(self, format: str, to: Place, *, progress: bool | None = None, **options: Any) -> Path:
        """Waits for an export and saves its zip. `options` are those of `exports/`, such as `images=True`."""
        job = Job(self, self.post("exports/", format=format, **options)).wait(progress=progress)
        return self.download(f"exports/{job.id}/download/", to)
