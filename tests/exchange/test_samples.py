"""Files that other tools wrote."""

import pytest

from labeler.datasets.models import Verdict
from labeler.exchange.imports.start_imports import import_paths
from tests.build import import_files, picture_bytes, run_jobs
from tests.exchange.files import boxes_on, marks_on, report


@pytest.fixture
def bring(project, samples):
    def bring(folder, **options):
        job = import_paths(project, [samples / "data" / folder], **options)
        run_jobs()
        assert not job.items.filter(state="failed").exists(), report(project)
        return sorted(job.items.filter(state="skipped").values_list("name", flat=True))

    return bring


def test_datumaros_data_sets_all_at_once(project, bring):
    skipped = bring("exports/datumaro")
    assert [name.rpartition("/")[2] for name in skipped] == ["LICENSE", "README.txt", "obj.data"]
    for image in project.images.all():
        marks = marks_on(project, image.name)
        assert image.annotation.author.split("/")[:2] == image.name.split("/")[:2]
        if "yolo" in image.name:
            assert boxes_on(project, image.name) == [("label_2", (0, 2, 4, 4)), ("label_4", (3, 3, 5, 6))]
        elif image.name.endswith("img0.jpg"):
            assert ([mark.shape for mark in marks], marks[0].box) == (["box", "line"], (0, 0.25, 0.5, 0.5))
            assert marks[0].extra == {"occluded": 1, "z_order": 1, "a1": True, "a2": "v3", "a3": "0003", "a4": 2.4}
        elif image.name.endswith("img1.jpg"):
            assert [mark.shape for mark in marks] == ["polygon", "point", "point", "point"]
    polygon, crowd = marks_on(project, "coco_dataset/coco_instances/images/val/b.jpg")
    assert (polygon.extra, crowd.extra, crowd.mask.to_array().sum()) == ({"x": 1, "y": "hello"}, {"iscrowd": 1}, 20)
    assert project.images.count() == 14


def test_label_studios_yolo_folder(project, bring):
    assert bring("exports/label-studio/test_import_yolo_data") == []
    assert [mark.label for mark in marks_on(project, "images/img_7.jpeg")] == ["bus", "number"]
    assert not project.images.filter(annotation=None).exists()


def test_label_studios_tasks_wait_for_their_images(project, bring, tmp_path):
    bring("exports/label-studio/test_export_yolo/data_polygons.json")
    import_files(project, tmp_path, {"000000000025.jpg": picture_bytes((640, 426))})
    [airplane] = marks_on(project, "000000000025.jpg")
    assert (airplane.label, airplane.points[0]) == ("Airplane", pytest.approx((0.6, 0.19559228)))


def test_every_sample_image_is_imported_as_an_image(project, bring, samples):
    folder = samples / "data/images"
    names = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    texts = {name for name in names if "LICENSE" in name or "README" in name}
    assert set(bring("images")) == texts
    assert set(project.images.values_list("name", flat=True)) == names - texts


@pytest.mark.parametrize(("accepted", "states"), [(False, ["unmarked"] * 2), (True, ["rejected", "reviewed"])])
def test_an_fx_run_gives_its_takes_and_verdicts_once(project, bring, viewer, accepted, states):
    for path in ("fx/runs", "fx/runs/judged"):  # by itself too, a run keeps its folder, so that two never clash
        bring(path, accepted=accepted)
    first = project.images.get(name="judged/files/draw/image.png")
    takes = list(first.takes.order_by("number"))
    assert [(take.number, take.verdict.decision, take.verdict.comment) for take in takes] == [
        (1, "reject", "sign"),
        (2, "accept", "fine"),
    ]
    assert [mark["label"] for mark in takes[0].verdict.evidence] == ["text on the sign", "the whole image is too dark"]
    assert ([take.picture.state for take in takes], project.images.count()) == (states, 2)
    assert Verdict.objects.filter(advisory=True).count() == 2
    assert "Take 2" in viewer.get(f"images/{first.pk}/takes/").text
