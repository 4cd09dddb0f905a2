"""Splits come in with a data set and go out with it, and an export says what would mislead a trainer."""

import importlib
import json
from itertools import product

import pytest
import yaml
from django.apps import apps

from judging.errors import Refused
from labeler.clips.models import Clip
from labeler.datasets.change_images import change_image
from labeler.datasets.labels import add_labels, rename_label, separate_label
from labeler.datasets.models import Label, Who
from labeler.exchange.archive.restore_archives import restore_archive
from labeler.exchange.exports import preview_exports
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.preview_exports import Preview, preview_export
from labeler.exchange.exports.write_exports import start_export, write_export
from labeler.exchange.options import ExportOptions, shares_in
from labeler.jobs.control import cancel_job
from labeler.pipelines.models import Take
from labeler.projects.find_projects import get_or_add_project
from labeler.review.record_reviews import accept_undecided
from tests.build import box, cat_and_dog, export, exported_labels, import_files, make_image, picture_bytes
from tests.exchange.files import PICTURE, coco, failures, report

LINE, CAT = b"0 .3 .3 .4 .4", [{"bbox": [20, 10, 80, 40]}]
SUBSETS = '<annotations><image name="a.jpg" subset="Train"/><image name="b.jpg" subset="Validation"/></annotations>'
FLAT = {"a.jpg": PICTURE, "b.jpg": PICTURE}
COCO = FLAT | {"instances_train2017.json": coco(CAT, "a.jpg"), "instances_val2017.json": coco(CAT, "b.jpg")}


def splits(project):
    return {image.stem: image.split for image in project.images.all()}


def warnings(files):
    return " ".join(json.loads(files["manifest.json"])["warnings"])


def parts_of(files):
    """Each split's images, found as Ultralytics finds them."""
    data = yaml.safe_load(files["data.yaml"])
    return {
        split: [line.removeprefix("./") for line in files[path].decode().split()]
        if path in files
        else sorted(name for name in files if name.startswith(f"{path}/"))
        for split in ("train", "val", "test")
        if (path := data.get(split))
    }


@pytest.mark.parametrize(
    "files",
    [
        {"train/images/a.jpg": PICTURE, "valid/images/b.jpg": PICTURE},
        {"set/obj_train_data/test/a.jpg": PICTURE, "set/val2017/b.jpg": PICTURE},
        {"x/a.jpg": PICTURE, "y/b.jpg": PICTURE, "data.yaml": b"train: [./x]\nval: ../y/\nnames: [cat]"},
        FLAT | {"labels/train/a.txt": LINE, "labels/val/b.txt": LINE},
        FLAT | {"autosplit_train.txt": b"./a.jpg\n", "valid.txt": b"/home/me/b.jpg\r\n"},
        COCO,
        {"JPEGImages/a.jpg": PICTURE, "JPEGImages/b.jpg": PICTURE}
        | {
            f"ImageSets/Main/{n}.txt": text
            for n, text in {"train": b"a", "val": b"b", "test": b"", "trainval": b"a\nb", "cat_val": b"b -1"}.items()
        },
        FLAT | {"c.xml": SUBSETS.encode()},
        FLAT | {"train.csv": b"image,label,x,y,w,h,Split\na.jpg,cat,1,2,3,4,TRAIN\nb.jpg,cat,1,2,3,4,valid"},
    ],
)
def test_an_import_takes_splits_from_wherever_a_data_set_keeps_them(project, tmp_path, files):
    assert failures(import_files(project, tmp_path, files)) == {}
    assert splits(project) == {"a": "train", "b": "val"}


def test_what_only_looks_like_a_split_is_none_and_an_option_overrules(project, tmp_path):
    files = {"blood_test/a.jpg": PICTURE, "images/b.jpg": PICTURE, "trainval.json": coco(CAT, "images/b.jpg")}
    import_files(project, tmp_path / "1", files | {"data.yaml": b"train: images\nval: images\nnames: [cat]"})
    import_files(project, tmp_path / "2", {"train/c.jpg": PICTURE}, split="none")
    import_files(project, tmp_path / "3", {"train/d.jpg": PICTURE}, split="test")
    assert splits(project) == {"a": "", "b": "", "c": "", "d": "test"}


def test_a_later_import_does_not_undo_a_split_that_a_lead_set(project, tmp_path):
    import_files(project, tmp_path, COCO)
    project.images.update(split="test")
    import_files(project, tmp_path, COCO)
    assert (set(splits(project).values()), "already in test" in report(project)) == ({"test"}, True)


BOTH_WAYS = ["coco", "yolo", "fx", "jsonl", "class-masks"]
OTHERS = ["voc", "dota", "huggingface", "class-folders", "cvat", "label-studio", "labelme", "csv", "strap", "parquet"]


@pytest.mark.parametrize(("format", "by_split"), [*product(BOTH_WAYS, [False, True]), *product(OTHERS, [False])])
def test_an_export_keeps_the_splits(project, tmp_path, format, by_split):
    import_files(project, tmp_path / "in", COCO, accepted=True)
    back, _ = get_or_add_project("back")
    assert failures(import_files(back, tmp_path / "out", export(project, format, images=True, by_split=by_split))) == {}
    assert splits(back) == {"a": "train", "b": "val"}


def test_yolo_keeps_the_parts_apart_with_no_flag_and_moves_no_file(project, tmp_path):
    folders = {f"{part}/images/{part}.jpg": PICTURE for part in ("train", "valid", "test")}
    import_files(
        project,
        tmp_path / "1",
        folders | {n.replace("images", "labels")[:-3] + "txt": LINE for n in folders},
        accepted=True,
    )
    files = export(project, "yolo")
    assert (yaml.safe_load(files["data.yaml"])["val"], warnings(files)) == ("images/valid", "")
    import_files(project, tmp_path / "2", COCO, accepted=True)
    assert parts_of(export(project, "yolo")) == {
        "train": ["images/a.jpg", "images/train/train.jpg"],
        "val": ["images/b.jpg", "images/valid/valid.jpg"],
        "test": ["images/test/test.jpg"],
    }


def dealt(project, **options):
    rows = map(json.loads, export(project, "jsonl", everything=True, **options)["annotations.jsonl"].splitlines())
    return {row["image"]: row["split"] for row in rows}


def test_dealing_spares_stored_splits_and_keeps_frames_and_takes_together(project, lead):
    images = [make_image(project, f"{n:02}.png", [], data=picture_bytes(colour=(n, 0, 0))) for n in range(17)]
    clip = Clip.objects.create(project=project, name="s/0", scene="s", phase="0")
    job = project.jobs.create(kind="import")
    for number in range(8):
        clip.frames.create(number=number, image=images[number])
        Take.objects.create(image=images[8], picture=images[8 + number], number=number, job=job)
    project.images.filter(name="16.png").update(split="test")
    for seed in range(3):
        parts = list(dealt(project, split=[1, 1], seed=seed).values())
        assert (len(set(parts[:8])), len(set(parts[8:16])), parts[16]) == (1, 1, "test")
    assert dealt(project, split=[1, 1], redeal=True)["16.png"] != "test"
    project.images.filter(name__in=["03.png", "08.png"]).update(split="test")
    assert set(dealt(project).values()) == {"test"}


def test_a_project_from_before_splits_gets_them_by_migration_and_from_its_archive(project, tmp_path):
    import_files(project, tmp_path / "in", COCO | {"test/c.jpg": PICTURE, "d.jpg": PICTURE})
    wanted, old = splits(project), Bundle(tmp_path / "old")
    files = export(project, "archive")
    names, *rows = map(json.loads, files["tables/datasets.Image.rows"].splitlines())
    at = names.index("split")
    files["tables/datasets.Image.rows"] = "\n".join(json.dumps(r[:at] + r[at + 1 :]) for r in [names, *rows]).encode()
    for name in files.keys() - {"SHA256SUMS", "manifest.json"}:
        old.write(name, files[name])
    old.finish(json.loads(files["manifest.json"]))
    assert splits(restore_archive(old.folder, "restored").project) == wanted
    project.images.update(split="")
    importlib.import_module("labeler.exchange.migrations.0003_recover_splits").recover(apps, None)
    assert splits(project) == wanted == {"a": "train", "b": "val", "c": "test", "d": ""}


def test_finished_leaves_out_partly_reviewed_images_and_accepted_warns_of_them(project, first, tmp_path):
    for name in ("a.png", "b.png"):
        make_image(project, name, cat_and_dog())
    first.review()
    item = first.next()
    first.act(item, "submit", verdicts={item["marks"][0]["id"]: "accept"})
    assert [state for (state,) in project.images.order_by("name").values_list("state")] == ["reviewed", "partial"]
    for marks, count in (("accepted", 2), ("finished", 1)):
        options = ExportOptions(format="yolo", marks=marks)
        manifest = write_export(project, options, Bundle(tmp_path / marks))
        preview = preview_export(project, options)
        assert (preview.images, preview.marks, preview.risks) == (*manifest["exported"].values(), manifest["warnings"])
        assert (preview.images, "1 image is partly reviewed" in preview.risks[0]) == (count, marks == "accepted")
        assert "`val` points at the training images" in preview.risks[-1]


def test_the_preview_names_each_risk(project, lead, viewer):
    make_image(project, "a.png", [*cat_and_dog(), box(None)])
    make_image(project, "b.png", [box("cat")])
    project.images.filter(name="b.png").update(split="val")
    for image in project.images.all():
        with change_image(image.pk) as change:
            accept_undecided(change, Who.person(lead.user))
    page = viewer.post("export/preview/", format="coco", marks="finished").text
    for told in ("2 images with 4 marks", "nobody searched them", "1 mark has no label", "val split has no dog"):
        assert told in page
    assert "is not a split" in viewer.post("export/preview/", format="coco", marks="all", split="most").text
    answer = viewer.client.post("/api/v1/projects/street/exports/preview/", {"format": "coco"}, "application/json")
    assert answer.json()["splits"] == {"val": 1, "": 1}


def test_the_preview_of_many_images_is_an_estimate_unless_few_meet_the_filter(project, viewer, monkeypatch):
    monkeypatch.setattr(preview_exports, "MOST_COUNTED", 4)
    monkeypatch.setattr(preview_exports, "SAMPLE", 2)
    for number in range(6):
        image = make_image(project, f"{number}.png", [box("cat"), box(f"rare {number}")])
        split = "val" if number % 2 else "train"
        project.images.filter(pk=image.pk).update(shuffle=number * 2**31 // 6 + 1, split=split)
    preview = preview_export(project, ExportOptions(format="coco", marks="all"))
    assert preview == Preview(6, 12, {"train": 3, "val": 3}, left_out=0, risks=[], is_estimate=True)
    assert "About 6 images" in viewer.post("export/preview/", format="coco", marks="all").text
    preview = preview_export(project, ExportOptions(format="coco", marks="all", filters={"split": "val"}))
    assert (preview.images, preview.is_estimate) == (3, False)


def test_shares_may_have_dashes():
    assert shares_in("80-10-10") == shares_in("80% / 10% / 10%") == [80, 10, 10]


def test_the_download_of_an_export_that_did_not_end_says_so(project, lead):
    cancel_job(job := start_export(project, lead.user, "coco"))
    assert "is not done" in lead.client.get(f"/projects/street/jobs/{job.pk}/download/", follow=True).text


def test_class_numbers_never_move(project):
    make_image(project, "a.png", [box("cat"), box("dog"), box("car"), box("bus")])
    Label.objects.filter(name="car").update(category={"id": 3})

    def numbers():
        lines = export(project, "yolo", everything=True)["labels/a.txt"].splitlines()
        objects = json.loads(export(project, "coco", everything=True)["annotations.json"])["annotations"]
        return [int(line.split()[0]) for line in lines], [one["category_id"] for one in objects]

    rename_label(Label.objects.get(name="dog"), "cat")
    rename_label(Label.objects.get(name="car"), "automobile")
    add_labels(project, ["van"])
    assert numbers() == ([0, 0, 2, 3], [1, 1, 3, 4])
    for name in ("dog", "car"):
        separate_label(Label.objects.get(name=name))
    assert numbers() == ([0, 1, 2, 3], [1, 2, 3, 4])
    assert yaml.safe_load(export(project, "yolo")["data.yaml"])["names"][4] == "van"


def test_only_these_labels_takes_an_old_name_or_another_case_and_refuses_an_unknown_one(project):
    make_image(project, marks=cat_and_dog())
    rename_label(Label.objects.get(name="cat"), "kitten")
    assert exported_labels(project, everything=True, labels=["cat", "Dog"]) == ["kitten", "dog"]
    with pytest.raises(Refused, match="no label “dgo”"):
        export(project, labels=["dgo"])
