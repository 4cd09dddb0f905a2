"""Which image an annotation file's marks go to."""

import pytest

from labeler.datasets.models import Annotation
from labeler.exchange.imports.start_imports import import_paths
from labeler.exchange.models import Waiting
from tests.build import fx_box, fx_file, import_files, picture_bytes, run_jobs, write_files, zipped
from tests.exchange.files import BOXES, PICTURE, boxes_on, failures, files_in, marks_on, report, voc

LINE = b"0 0.5 0.5 0.2 0.2\n"


def marked(project):
    return sorted(project.images.exclude(annotation=None).values_list("name", flat=True))


@pytest.mark.parametrize(
    ("labels", "images"),
    [
        ("labels/train/1.txt", ["images/train/1.jpg", "images/val/1.jpg"]),
        ("valid/labels/1.txt", ["valid/images/1.jpg", "train/images/1.jpg"]),
        ("train_labels/1.txt", ["train_images/1.jpg", "test_images/1.jpg"]),
        ("labels/a/1.txt", ["images/a/1.jpg", "images/b/1.jpg", "images/1.jpg"]),
        ("labels/x.rgb.txt", ["images/x.rgb.jpg", "images/x.jpg"]),
        ("labels/고양이.txt", ["images/고양이.PNG"]),
    ],
)
def test_a_label_file_goes_to_the_image_of_its_own_set(project, tmp_path, labels, images):
    import_files(project, tmp_path, dict.fromkeys(images, PICTURE) | {labels: LINE})
    assert marked(project) == images[:1]


@pytest.mark.parametrize(
    ("files", "image"),
    [
        ({"labels/val/1.txt": LINE}, "images/train/1.jpg"),
        ({"b/1.json": fx_file(fx_box("cat")), "b/2.jpg": PICTURE}, "1.jpg"),
        (files_in("coco", name="b/1.jpg"), "a/1.jpg"),
        (files_in("coco", name="a/1.png"), "a/1.jpg"),
        ({"instances_val.json": files_in("coco", name="1.jpg")["instances.json"]}, "train/1.jpg"),
        (files_in("label-studio", name="/data/local-files/?d=val/1.jpg"), "train/1.jpg"),
        ({"spring/instances.json": files_in("coco", name="1.jpg")["instances.json"]}, "autumn/images/1.jpg"),
    ],
)
def test_marks_whose_image_is_missing_never_land_on_another_of_a_like_name(project, tmp_path, files, image):
    import_files(project, tmp_path, {image: PICTURE} | files)
    assert (marked(project), "no image yet" in report(project)) == ([], True)


def test_a_name_that_fits_two_images_is_not_guessed_at(project, tmp_path):
    items = import_files(project, tmp_path, {"a/1.jpg": PICTURE, "b/1.jpg": PICTURE} | files_in("coco", name="1.jpg"))
    assert "could belong to a/1.jpg and b/1.jpg" in failures(items)["instances.json"]


def test_a_path_in_a_file_opens_nothing_outside_what_was_imported(project, tmp_path):
    (tmp_path / "secret.jpg").write_bytes(PICTURE)
    for name in ("../secret.jpg", str(tmp_path / "secret.jpg")):
        import_files(project, tmp_path / "set", files_in("coco", name=name) | files_in("labelme", name=name))
    assert project.images.count() == 0


def test_only_the_latest_copy_of_a_waiting_file_is_used_and_only_for_the_images_it_waited_for(project, tmp_path):
    def table(*rows):
        return {"boxes.csv": "\n".join(["image,label,x,y,w,h", *(f"{row},2,2,9,9" for row in rows)]).encode()}

    import_files(project, tmp_path / "1", {"a.jpg": PICTURE} | table("a.jpg,old", "b.jpg,old"))
    import_files(project, tmp_path / "2", table("a.jpg,new", "b.jpg,new"))
    import_files(project, tmp_path / "3", {"a.json": fx_file(fx_box("newest"))})
    import_files(project, tmp_path / "4", {"b.jpg": PICTURE})
    assert [marks_on(project, name)[0].label for name in ("a.jpg", "b.jpg")] == ["newest", "new"]
    assert (Waiting.objects.count(), Annotation.objects.count()) == (0, 5)


def test_label_studios_upload_prefix_is_no_part_of_the_name(project, tmp_path):
    import_files(
        project, tmp_path, {"images/a.jpg": PICTURE} | files_in("label-studio", name="/data/upload/3/e97d4735-a.jpg")
    )
    assert boxes_on(project) == BOXES


def test_waiting_files_of_one_name_do_not_replace_each_other(project, tmp_path):
    for name in ("a.jpg", "b.jpg"):
        import_files(project, tmp_path / "set", files_in("coco", name=name))
    import_files(project, tmp_path / "images", {"a.jpg": PICTURE, "b.jpg": PICTURE})
    assert marked(project) == ["a.jpg", "b.jpg"]


def test_a_name_left_over_in_a_copied_file_does_not_take_that_image(project, tmp_path):
    import_files(project, tmp_path / "1", {"a.jpg": PICTURE, "a.xml": voc(BOXES[:1]), "b.xml": voc(BOXES[1:])})
    import_files(project, tmp_path / "2", {"b.jpg": PICTURE})
    assert [boxes_on(project, name) for name in ("a.jpg", "b.jpg")] == [BOXES[:1], BOXES[1:]]


def test_zips_that_hold_the_same_names_keep_apart(project, tmp_path):
    sets = {"train.zip": PICTURE, "val.zip": picture_bytes()}
    write_files(tmp_path, {name: zipped({"images/1.jpg": data, "labels/1.txt": LINE}) for name, data in sets.items()})
    import_paths(project, [tmp_path / name for name in sets])
    run_jobs()
    assert marked(project) == ["train/images/1.jpg", "val/images/1.jpg"]
