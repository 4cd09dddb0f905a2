"""What changed between two versions, on the page, in the API and by the command."""

import pytest
from django.core.management import CommandError, call_command

from judging.marks import Mark
from labeler.datasets.change_images import propose_marks
from labeler.datasets.labels import add_labels, label_named, rename_label
from labeler.datasets.models import Image
from labeler.jobs.control import cancel_job
from labeler.versions import compare_versions
from tests.build import MODEL, box, cat_and_dog, make_image, run_jobs
from tests.versions.build import make_version

API = "/api/v1/projects/street/versions/"


@pytest.fixture
def changed(project, lead):
    images = {name: make_image(project, f"{name}.png", cat_and_dog()) for name in "abcdefg"}
    for name in "abc":
        lead.submit(lead.open(images[name]).json())
    make_version(project, "v1")
    relabelled = {"shape": "box", "box": [0.1, 0.2, 0.4, 0.6], "label": "lynx"}
    moved = {"shape": "box", "box": [0.5, 0.3, 0.85, 0.8], "label": "dog"}
    lead.submit(lead.open(images["a"]).json(), fix={"cat": relabelled, "dog": moved})
    lead.submit(lead.open(images["b"]).json(), reject=["dog"])
    lead.submit(lead.open(images["d"]).json())
    # A model runs again, and finds the same and a little more.
    propose_marks(images["e"].pk, [*cat_and_dog(), Mark(shape="note", label="night")], None, MODEL)
    project.images.filter(name="c.png").update(split="val")
    Image.objects.filter(name="f.png").update(binned=1)
    make_image(project, "f.png", [box("cat")])
    rename_label(label_named(project.pk, "dog"), "hound")
    add_labels(project, ["hen"], by_lead=True)
    make_version(project, "v2")


FIGURES = {
    "images-added": (1, ["f.png"]),
    "images-removed": (1, ["f.png"]),
    "images-moved": (1, ["c.png"]),
    "images-finished": (1, ["d.png"]),
    "marks-added": (2, ["e.png", "f.png"]),
    "marks-removed": (3, ["b.png", "f.png"]),
    "marks-relabelled": (1, ["a.png"]),
    "marks-reshaped": (1, ["a.png"]),
    "marks-accepted": (2, ["d.png"]),
}


def behind(person, **figure):
    rows = person.client.get(f"{API}compare/changes/", {"old": "v1", "new": "v2"} | figure).json()["results"]
    return sorted({row["name"] for row in rows})


def test_each_figure_counts_what_changed_and_opens_its_images(changed, viewer):
    changes = viewer.client.get(f"{API}compare/", {"old": "v1", "new": "v2"}).json()
    assert {one["kind"]: (one["count"], behind(viewer, kind=one["kind"])) for one in changes["figures"]} == FIGURES
    assert {(one["old"], one["new"]) for one in changes["names"]} == {("dog", "hound"), (None, "lynx"), (None, "hen")}
    labels = {one["name"]: (one["old"], one["new"], one["images"]) for one in changes["labels"]}
    assert labels == {"cat": (3, 3, 4), "hound": (3, 3, 4), "lynx": (0, 1, 1), "night": (0, 0, 1)}
    assert behind(viewer, label="cat") == ["a.png", "d.png", "f.png"]  # two images have had that last name

    page = viewer.get("versions/compare/", old="v1", new="v2", kind="marks-relabelled").text
    assert "1 relabelled from cat to lynx" in page
    assert "b.png" not in page
    assert "In the bin now" in viewer.get("versions/compare/", old="v1", new="v2", kind="images-removed").text
    assert 'data-unit="accepted marks">7<' in viewer.get("versions/").text
    assert "Nothing changed" in viewer.get("versions/compare/", old="v2", new="v2").text


def test_a_large_comparison_is_a_job_and_gives_the_same(changed, viewer, monkeypatch):
    monkeypatch.setattr(compare_versions, "MOST_AT_ONCE", 2)
    monkeypatch.setattr(compare_versions, "BATCH", 2)
    ask = lambda: viewer.client.get(f"{API}compare/", {"old": "v1", "new": "v2"})  # noqa: E731
    first = ask()
    assert (first.status_code, ask().json()["id"]) == (202, first.json()["id"])
    assert "Comparing" in viewer.get("versions/compare/", old="v1", new="v2").text
    run_jobs()
    assert {one["kind"]: one["count"] for one in ask().json()["figures"]} == {k: n for k, (n, _) in FIGURES.items()}


def test_a_waiting_page_does_not_restart_a_comparison_that_was_cancelled(changed, project, viewer, monkeypatch):
    monkeypatch.setattr(compare_versions, "MOST_AT_ONCE", 2)
    address = f"/projects/{project.slug}/versions/compare/?old=v1&new=v2"
    viewer.client.get(address)
    cancel_job(job := project.jobs.latest("pk"))
    assert "The comparison stopped" in viewer.client.get(address, headers={"HX-Request": "true"}).text
    assert project.jobs.latest("pk") == job
    assert "Comparing" in viewer.client.get(address).text


def test_the_command_adds_lists_compares_and_exports(changed, project, capsys, tmp_path):
    call_command("versions", "street", "add", "val only", "--filter", "split=val", "--note", "for\nscoring")
    call_command("versions", "street", "list")
    call_command("versions", "street", "diff", "v1", "v2", "--images")
    call_command("export", "street", "--format", "yolo", "--out", tmp_path, "--from-version", "v1")
    said = capsys.readouterr().out
    assert "Made version val only: 1 image, 1 finished, with 2 accepted marks." in said
    assert "with 2 accepted marks; split Val; for scoring\n" in said
    assert "Marks rejected or removed: 3, on 2 images\n  b.png\n  f.png\n" in said
    assert "Label dog is now hound" in said
    assert "dog" in (tmp_path / "data.yaml").read_text()
    with pytest.raises(CommandError, match="already a version “v1”"):
        call_command("versions", "street", "add", "v1")


def test_the_api_makes_describes_and_deletes_a_version(changed, project, owner):
    assert owner.api("projects/street/versions/", name="v2").status_code == 409
    job = owner.api("projects/street/versions/", name="v3", filter={"state": "reviewed"}).json()
    owner.api(f"projects/street/jobs/{job['id']}/cancel/")
    assert "It was not finished" in owner.get(f"versions/{project.versions.get(name='v3').pk}/").text
    assert owner.api("projects/street/versions/", name="v3", filter={"state": "reviewed"}).status_code == 202
    run_jobs()
    newest, *older = owner.client.get(API).json()["results"]
    assert (newest["images"], newest["splits"], newest["author"], len(older)) == (4, {"val": 1, "": 3}, "owner", 2)
    assert owner.client.get(f"{API}{newest['id']}/").json()["labels"]["cat"] == {"": 2, "val": 1}
    assert [one["name"][0] for one in owner.client.get(f"{API}{newest['id']}/images/").json()["results"]] == list(
        "abcd"
    )
    owner.get("versions/compare/", old="v1", new="v3")
    assert owner.client.delete(f"{API}{newest['id']}/").status_code == 204
    assert (project.versions.count(), project.images.count()) == (2, 7)
