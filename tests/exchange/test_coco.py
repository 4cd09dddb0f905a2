import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from judging.masks import rasterise
from labeler.exchange.imports.report_imports import describe_import
from labeler.exchange.imports.start_imports import import_paths
from tests.build import box, encoded, export, import_files, make_image, run_jobs
from tests.exchange.files import PICTURE, as_json, boxes_on, coco, failures, marks_on, mask_png, report

IMAGE = {"images/a.jpg": PICTURE}
SQUARE, OTHER = [10, 10, 30, 10, 30, 30, 10, 30], [50, 50, 70, 50, 60, 80]


def exported(project, **options):
    loaded = COCO()
    loaded.dataset = json.loads(export(project, "coco", everything=True, **options)["annotations.json"])
    loaded.createIndex()
    return loaded


def ring():
    pixels = np.zeros((100, 200), np.uint8, order="F")
    pixels[10:40, 20:80], pixels[20:30, 40:60] = 1, 0
    return pixels


def compressed(pixels):
    return {"size": list(pixels.shape), "counts": coco_mask.encode(np.asfortranarray(pixels))["counts"].decode()}


def test_the_sample_comes_out_as_it_went_in(project, samples):
    job = import_paths(project, [samples / "data/coco"])
    run_jobs()
    assert set(job.items.values_list("state", flat=True)) == {"done"}
    given, ours = COCO(samples / "data/coco/instances.json"), exported(project)
    assert (ours.cats, ours.imgs.keys(), len(ours.anns)) == (given.cats, given.imgs.keys(), 868)
    for image in given.imgs:
        for before, after in zip(given.imgToAnns[image], ours.imgToAnns[image], strict=True):
            assert (after["category_id"], after["iscrowd"]) == (before["category_id"], before["iscrowd"])
            assert after["bbox"] == pytest.approx(before["bbox"], abs=0.01)
            assert np.array_equal(ours.annToMask(after), given.annToMask(before))


def test_a_ring_and_an_object_in_two_parts_stay_whole_and_a_crowd_stays_a_crowd(project, tmp_path):
    objects = [
        {"segmentation": compressed(ring()), "iscrowd": 0},
        {"segmentation": [SQUARE, OTHER], "bbox": [10, 10, 60, 70], "category_id": 90},
        {"segmentation": {"size": [100, 200], "counts": [100, 300, 19600]}, "iscrowd": 1},
    ]
    import_files(project, tmp_path, IMAGE | {"c.json": coco(objects)})
    ours = exported(project)
    hollow, parted, crowd = ours.anns.values()
    assert np.array_equal(ours.annToMask(hollow), ring())
    assert np.array_equal(
        ours.annToMask(parted), coco_mask.decode(coco_mask.frPyObjects([SQUARE, OTHER], 100, 200)).any(2)
    )
    assert [(one["iscrowd"], one["category_id"]) for one in (hollow, parted, crowd)] == [(0, 1), (0, 90), (1, 1)]
    assert crowd["area"] == 300


def test_unknown_fields_survive_even_with_names_that_are_ours(project, tmp_path):
    attributes = {"color": "brown", "shape": "round", "occluded": True}
    entry = {"bbox": [1, 2, 3, 4], "score": 0.5, "attributes": attributes, "keypoints": [2, 3, 2], "track": 4}
    import_files(project, tmp_path, IMAGE | {"c.json": coco([entry])})
    [ours] = exported(project).anns.values()
    assert (ours["attributes"], ours["keypoints"], ours["score"]) == (attributes | {"track": 4}, [2, 3, 2], 0.5)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_coordinates_of_a_sideways_file_are_turned_with_it(project, tmp_path, orientation):
    stored = np.zeros((20, 40), np.uint8)
    stored[:5, :10] = 1
    exif = Image.Exif()
    exif[0x0112] = orientation
    objects = [{"bbox": [0, 0, 10, 5]}, {"segmentation": compressed(stored)}]
    picture = encoded(Image.fromarray(stored * 255), exif=exif)
    import_files(project, tmp_path, {"images/a.jpg": picture, "c.json": coco(objects, size=(40, 20))})
    files = export(project, "coco", everything=True, images=True)
    white = np.asarray(Image.open(io.BytesIO(files["images/images/a.jpg"])).convert("L")) > 0
    for mark in marks_on(project):
        assert np.array_equal(rasterise([mark], project.images.get().size), white)
    assert orientation != 6 or boxes_on(project)[0] == ("cat", (15, 0, 20, 10))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"segmentation": {"size": [100, 200], "counts": [100, 30000]}}, "annotation 1: the mask's runs do not add up"),
        ({"segmentation": {"size": [100, 200], "counts": "0Pm4"}}, "annotation 1: counts: the mask's runs"),
        ({"segmentation": {"size": [10**6, 10**6], "counts": [10**12]}}, "annotation 1: its mask is 1000000x"),
        ({"bbox": [1, 2, 3, 4], "category_id": 5}, "annotation 1: its `category_id` 5"),
        ({"bbox": [1, 2, 3, 4], "image_id": 8}, "`image_id` 8 is not in `images`"),
        ({"bbox": [1, 2, None, 4]}, "annotation 1: a coordinate of a box is missing"),
    ],
)
def test_a_bad_object_is_refused_by_its_id(project, tmp_path, entry, cause):
    assert cause in str(failures(import_files(project, tmp_path, IMAGE | {"c.json": coco([entry])})))


def panoptic(*segments, folder="panoptic_val"):
    ids = np.zeros((100, 200), int)
    ids[ring() == 1], ids[50:, 100:] = 3226956, 7
    png = encoded(Image.fromarray(np.stack([ids % 256, ids // 256 % 256, ids // 256**2], 2).astype(np.uint8)))
    listed = [{"id": number, "category_id": category, "iscrowd": 0} for number, category in segments]
    return {f"{folder}/a.png": png, f"{folder}.json": coco([{"file_name": "a.png", "segments_info": listed}])}


@pytest.mark.parametrize("folder", ["panoptic_val2017", "cityscapes_panoptic_val", "panoptic_examples"])
def test_panoptic_segments_become_masks_and_their_png_is_no_image(project, tmp_path, folder):
    assert failures(import_files(project, tmp_path, IMAGE | panoptic((3226956, 90), (7, 1), folder=folder))) == {}
    assert [line.partition(":")[0] for line in describe_import(project.jobs.get())][:3] == [
        "1 image added",
        f"{folder}.json",
        "Labels",
    ]
    assert boxes_on(project) == [("café", (20, 10, 80, 40)), ("cat", (100, 50, 200, 100))]
    assert np.array_equal(marks_on(project)[0].mask.to_array(), ring())
    assert project.images.count() == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (panoptic((7, 1)), "its PNG has the id 3226956"),
        (panoptic((7, 1), (8, 1)), "no pixel of its PNG has the id 8"),
        (dict([panoptic((7, 1)).popitem()]), "same import, as panoptic_val/a.png"),
    ],
)
def test_a_panoptic_file_has_to_agree_with_its_png(project, tmp_path, files, cause):
    assert cause in failures(import_files(project, tmp_path, IMAGE | files))["panoptic_val.json"]


@pytest.mark.parametrize(
    ("name", "pngs", "count"),
    [("masks/panoptic/a.png", "auto", 2), ("panoptic/a.png", "masks", 2), ("panoptic/a.png", "auto", 0)],
)
def test_with_no_coco_file_a_png_in_a_panoptic_folder_is_a_mask_or_is_refused(project, tmp_path, name, pngs, count):
    png = mask_png([(1, (0, 0, 9, 9)), (2, (20, 20, 40, 40))])
    import_files(project, tmp_path, IMAGE)
    refused = failures(import_files(project, tmp_path, {name: png}, pngs=pngs))
    assert (project.images.get().marks.count(), "needs its COCO file" in refused.get(name, "")) == (count, not count)


def results(image_id, category_id=90):
    return {
        "results.json": as_json(
            [{"image_id": image_id, "category_id": category_id, "bbox": [-9, 2, 39, 4], "score": 0.7}]
        )
    }


def test_results_use_the_ids_of_the_coco_file_that_came_before(project, tmp_path):
    import_files(project, tmp_path / "1", IMAGE | {"c.json": coco([])})
    import_files(project, tmp_path / "2", results(7))
    assert (boxes_on(project), marks_on(project)[0].score) == ([("café", (0, 2, 30, 6))], 0.7)


def test_results_use_the_ids_of_our_own_export(project, tmp_path):
    make_image(project, "b.png", [box("dog"), box("cat")])
    ours = exported(project)
    import_files(project, tmp_path, results(*ours.imgs, *ours.getCatIds(catNms=["cat"])))
    assert [mark.label for mark in marks_on(project, "b.png")] == ["cat"]


def test_results_alone_go_by_the_images_names_and_take_their_labels_when_those_come(project, tmp_path):
    make_image(project, "other.png", [box("dog")])
    import_files(project, tmp_path / "1", {"000000000007.jpg": PICTURE} | results(7, 1))
    assert [mark.label for mark in marks_on(project, "000000000007.jpg")] == ["category 1"]
    import_files(project, tmp_path / "2", {"c.json": as_json({"images": [], "categories": [{"id": 1, "name": "cat"}]})})
    assert [mark.label for mark in marks_on(project, "000000000007.jpg")] == ["cat"]
    assert {one["name"]: one["id"] for one in exported(project).cats.values()}["cat"] == 1


def test_results_do_not_displace_the_labels_that_they_came_with(project, tmp_path):
    import_files(project, tmp_path, IMAGE | {"c.json": coco([{"bbox": [1, 2, 3, 4]}])} | results(7))
    assert ([mark.label for mark in marks_on(project)], "history only" in report(project)) == (["cat"], True)
    import_paths(project, [tmp_path / "results.json"])
    run_jobs()
    assert [mark.label for mark in marks_on(project)] == ["café"]


def test_neither_results_nor_keypoints_displace_labels_that_say_there_is_nothing(project, tmp_path):
    people = json.loads(coco([{"bbox": [1, 2, 3, 4]}])) | {"categories": [{"id": 1, "name": "cat", "keypoints": ["a"]}]}
    import_files(project, tmp_path, IMAGE | {"i.json": coco([]), "p.json": as_json(people)} | results(7), accepted=True)
    assert marks_on(project) == []


def test_two_files_that_use_the_same_ids_still_export_distinct_ones(project, tmp_path):
    other = coco([{"bbox": [1, 2, 3, 4]}], "b.jpg", categories=[(1, "dog")])
    import_files(
        project,
        tmp_path,
        {"a.jpg": PICTURE, "b.jpg": PICTURE, "1.json": coco([{"bbox": [1, 2, 3, 4]}]), "2.json": other},
    )
    assert "category ids that clash" in report(project)
    ours = exported(project)
    assert {ours.imgs[a["image_id"]]["file_name"]: ours.cats[a["category_id"]]["name"] for a in ours.anns.values()} == {
        "a.jpg": "cat",
        "b.jpg": "dog",
    }
    assert "could be a.jpg or b.jpg" in str(failures(import_files(project, tmp_path / "later", results(7))))
