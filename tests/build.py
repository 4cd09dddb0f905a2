"""Builds what tests work on. Nothing is square, since squares hide swapped axes."""

import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Q
from django.test import Client
from django.utils import timezone
from PIL import Image as Pillow

from judging.marks import Mark
from judging.pictures import read_picture
from judging.strap.convert import inventory_to_marks
from judging.strap.describe import describe_box
from judging.strap.inventory import empty_scene, read_inventory
from labeler.accounts.models import User
from labeler.datasets.change_images import propose_marks
from labeler.datasets.files import store_original
from labeler.datasets.images import add_image
from labeler.datasets.models import Kind, Who
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.write_exports import write_export
from labeler.exchange.imports.start_imports import import_paths
from labeler.exchange.options import ExportOptions
from labeler.home.demo import demo_photos
from labeler.jobs.models import Item
from labeler.jobs.run_items import run_next
from labeler.pipelines.models import Call
from labeler.pipelines.plan import make_plan
from labeler.pipelines.start_plans import start_plan
from labeler.projects.models import Project

MODEL = Who(Kind.MODEL, "detr")


def box(label, corners=(0.1, 0.2, 0.5, 0.6), **fields):
    return Mark(shape="box", box=corners, label=label, **fields)


def cat_and_dog():
    return [box("cat", (0.1, 0.2, 0.4, 0.6), score=0.9), box("dog", (0.5, 0.3, 0.9, 0.8), score=0.6)]


def encoded(picture, format="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def picture_bytes(size=(80, 50), colour="teal", format="PNG", **options):
    return encoded(Pillow.new("RGB", size, colour), format, **options)


def demo_photo(name):
    return Pillow.open(demo_path(name)).convert("RGB")


def demo_path(name):
    return next(path for path in demo_photos() if path.stem == name)


def fx_file(*marks):
    return json.dumps({"kind": "fx-annotations-v1", "annotations": marks}, ensure_ascii=False).encode()


def fx_box(label, **fields):
    return {"shape": "box", "box": [0.1, 0.2, 0.5, 0.6], "label": label, **fields}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def street_inventory():
    """A person who carries a backpack and rides a bicycle, which hides one of a pair of dogs. No rule is broken."""
    places = {
        "person": (0.3, 0.1, 0.7, 0.9),
        "backpack": (0.32, 0.2, 0.4, 0.4),
        "bicycle": (0.2, 0.4, 0.8, 0.95),
        "dog": (0.05, 0.7, 0.2, 0.9),
    }
    entries = [*places.items(), ("dog", (0.82, 0.7, 0.95, 0.9))]
    objects = [describe_box(n, *entry, confidence=0.9).model_dump() for n, entry in enumerate(entries, start=1)]
    item = {"item": "red backpack", "relation": "carried_on", "covers": ["back"], "object_id": 2}
    objects[0] |= {"intrinsic_parts": ["head", "back"], "associated_items": [item]}
    objects[3] |= {"group_id": 1, "occluded_by_id": 3, "visibility": "occluded"}
    objects[4] |= {"group_id": 1}
    directed = {"from_object_id": 1, "to_object_id": 3, "is_directional": True}
    mutual = {"from_object_id": None, "to_object_id": None, "is_directional": False}
    return empty_scene().model_dump() | {
        "image_summary": "A ride with two dogs",
        "objects": objects,
        "interactions": [
            {"object_ids": [1, 3], "kind": "riding", "direction": directed, "note": None},
            {"object_ids": [3, 4, 5], "kind": "beside", "direction": mutual, "note": "side by side"},
        ],
        "global_text": [{"text": "STOP", "location": "top left", "legibility": "clear"}],
    }


def make_image(project, name="a.png", marks=None, *, inventory=None, data=None):
    file = io.BytesIO(data or picture_bytes((800, 500)))
    add_image(project, name, store_original(file), read_picture(file))
    image = project.images.get(name=name)
    if inventory:
        propose_marks(image.pk, *inventory_to_marks(read_inventory(inventory)), MODEL)
    elif marks is not None:
        propose_marks(image.pk, marks, None, MODEL)
    image.refresh_from_db()
    return image


def run_jobs():
    while run_next(Q()):
        pass


def let_leases_expire():
    Item.objects.update(lease_expires=timezone.now())


def start(project, **parts):
    return start_plan(project, make_plan(project, **parts), project.images.all())


def run_plan(project, **parts):
    """Runs it to its end, with no real waiting. Returns the job, if there was anything to do."""
    job = start(project, **parts)
    if job is None:
        return None
    while job.items.filter(state="pending").update(not_before=None):
        Call.objects.update(holds_until=None)
        run_jobs()
    job.refresh_from_db()
    return job


def import_files(project, folder, files, **options):
    """Returns each item's (state, outcome) by name."""
    job = import_paths(project, [write_files(folder, files)], **options)
    run_jobs()
    return {item.name: (item.state, item.outcome) for item in job.items.all()}


def export(project, format="fx", *, everything=False, **options):
    """Returns each file's bytes by name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_export(
            project, ExportOptions(format=format, marks="all" if everything else "accepted", **options), Bundle(folder)
        )
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exported_marks(project, name="a.png", **options):
    data = export(project, **options).get(f"{name}.annotations.json")
    return data and json.loads(data)["annotations"]


def exported_labels(project, name="a.png", **options):
    marks = exported_marks(project, name, **options)
    return marks and [mark.get("label") for mark in marks]


def state_of(image):
    image.refresh_from_db()
    return image.state


@dataclass
class Reviewer:
    """A signed-in person who uses the pages and the queue API."""

    user: User
    client: Client
    project: Project

    def get(self, page, **query):
        return self.client.get(f"/projects/{self.project.slug}/{page}", query)

    def post(self, page, **form):
        return self.client.post(f"/projects/{self.project.slug}/{page}", form, follow=True)

    def api(self, path, **body):
        return self.client.post(f"/api/v1/{path}", body, content_type="application/json")

    def next(self, queue=None, **body):
        response = self.api(f"projects/{self.project.slug}/queue/next/", queue=queue and queue.pk, **body)
        assert response.status_code in (200, 204), response.content
        return response.json() if response.status_code == 200 else None

    def open(self, image):
        return self.api(f"projects/{self.project.slug}/images/{image.pk}/lease/")

    def act(self, item, action, **body):
        return self.api(f"leases/{item['lease']}/{action}/", **body)

    def submit(self, item, reject=(), fix=None, **body):
        """Accepts every mark but those with a label in `reject`. `fix` is keyed by label too."""
        verdicts = {mark["id"]: "reject" if mark["label"] in reject else "accept" for mark in item["marks"]}
        fixes = {mark["id"]: fix[mark["label"]] for mark in item["marks"] if mark["label"] in (fix or {})}
        return self.act(item, "submit", verdicts=verdicts, fixes=fixes, **body)

    def review(self, queue=None, **decisions):
        item = self.next(queue)
        response = self.submit(item, **decisions)
        assert response.status_code == 200, response.content
        return item
