"""Versions and batches on the project that the release stored."""

import json

from django.core.management import call_command

from labeler.datasets.label_counts import miscounts
from labeler.datasets.labels import current_labels, rename_label
from labeler.deleting.bin_images import delete_images
from labeler.deleting.erase_images import start_erasing
from labeler.gallery.arrange_images import Arrangement, start_arranging
from tests.build import export, run_jobs
from tests.release.telling import exports, lost
from tests.release.test_stored_projects import folder, install, told, upgraded  # noqa: F401 - fixtures
from tests.versions.build import make_version
from tests.versions.test_frozen import differing, everything

FORMATS = ["coco", "fx", "strap", "trace", "yolo"]


def test_a_version_of_it_exports_what_the_release_did_until_an_image_is_erased(upgraded, told, capsys):  # noqa: F811
    project, owner = upgraded, upgraded.memberships.get(user__username="owner").user
    assert miscounts(project.pk) == {}
    then = everything(project, FORMATS)
    make_version(project, "released")
    assert list(lost(told["exports"], exports(project))) == []

    start_arranging(project, owner, project.images.all(), Arrangement.DEAL_SPLITS, "1/1")
    run_jobs()
    rename_label(current_labels(project)[0], "renamed")
    gone = project.images.filter(state="reviewed").order_by("name").first()
    delete_images(project, [gone.pk], owner)
    make_version(project, "later")
    assert differing(then, everything(project, FORMATS, from_version="released")) == []
    call_command("versions", project.slug, "diff", "released", "later")
    said = capsys.readouterr().out
    assert all(words in said for words in ("Images removed: 1\n", "moved to another split", "is now renamed"))

    before = export(project, from_version="released")
    start_erasing(project, type(gone).with_deleted.filter(pk=gone.pk), owner)
    run_jobs()
    after = export(project, from_version="released")
    changed = {name for name in before if before[name] != after.get(name)}
    assert changed == {f"{gone.name}.annotations.json", "verdicts.jsonl", "manifest.json", "SHA256SUMS"}
    manifest = json.loads(after["manifest.json"])
    assert (manifest["from_version"]["erased"], gone.name.encode() in after["verdicts.jsonl"]) == (1, False)
    assert "1 of this version's images was erased" in manifest["warnings"][0]
