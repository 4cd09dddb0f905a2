"""What holds for every format that is read."""

import gzip
import unicodedata

import pytest

from judging import json_stream, json_text
from labeler.datasets.models import Annotation, Label
from labeler.exchange.imports import documents
from tests.build import import_files, picture_bytes, zipped
from tests.exchange.files import (
    BOXES,
    FORMATS,
    PICTURE,
    TEXT_FORMATS,
    boxes_on,
    failures,
    files_in,
    marks_on,
    report,
    tarred,
)

IMAGE = {"images/a.jpg": PICTURE}
SAVED_AS = {
    "with a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "as UTF-16 with CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "with blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


def read_in_pieces(monkeypatch, size):
    for module in (json_text, json_stream):
        monkeypatch.setattr(module, "READ_AHEAD", size)


@pytest.mark.parametrize("format", FORMATS)
def test_a_format_is_read_and_reading_it_again_changes_nothing(project, tmp_path, format):
    for _ in range(2):
        assert failures(import_files(project, tmp_path, IMAGE | files_in(format))) == {}
        assert (boxes_on(project), Annotation.objects.count(), project.images.count()) == (BOXES, 1, 1)


@pytest.mark.parametrize("format", FORMATS)
def test_marks_that_come_first_wait_for_their_image(project, tmp_path, format):
    assert failures(import_files(project, tmp_path / "marks", files_in(format), accepted=True)) == {}
    assert "no image yet for a" in report(project)
    import_files(project, tmp_path / "images", IMAGE)
    assert (boxes_on(project), project.images.get().state) == (BOXES, "reviewed")


@pytest.mark.parametrize("format", FORMATS)
def test_marks_that_come_later_find_their_image(project, tmp_path, format):
    import_files(project, tmp_path / "images", IMAGE)
    import_files(project, tmp_path / "marks", files_in(format))
    assert boxes_on(project) == BOXES


@pytest.mark.parametrize("format", FORMATS)
def test_a_dry_run_says_what_would_happen_and_changes_nothing(project, tmp_path, format):
    assert failures(import_files(project, tmp_path, IMAGE | files_in(format), dry_run=True)) == {}
    assert "2 marks" in report(project)
    assert (project.images.count(), Label.objects.count()) == (0, 0)


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_file_as_people_save_it_is_the_same_file(project, tmp_path, format):
    import_files(project, tmp_path / "clean", IMAGE | files_in(format))
    for how, save in SAVED_AS.items():
        files = {
            "{}.{}".format(name.rpartition(".")[0], name.rpartition(".")[2].upper()): save(data.decode())
            for name, data in files_in(format).items()
        }
        assert failures(import_files(project, tmp_path / how, files)) == {}, how
        assert "already in the project" in report(project), how
    assert Annotation.objects.count() == 1


@pytest.mark.parametrize("format", ["coco", "cvat", "label-studio", "csv"])
@pytest.mark.parametrize(
    "written", ["C:/Users/me/IMAGES/Café.JPG", "images/café.jpg", "https://example.com/x/caf%C3%A9.jpg?sig=1"]
)
def test_an_image_is_found_however_another_machine_named_it(project, tmp_path, format, written):
    name = written if "%" in written else unicodedata.normalize("NFD", written).replace("/", "\\")
    import_files(project, tmp_path, {"images/café.jpg": PICTURE} | files_in(format, name=name))
    assert boxes_on(project, "images/café.jpg") == BOXES


@pytest.mark.parametrize("format", TEXT_FORMATS)
@pytest.mark.parametrize(("box", "cause"), [((20, 10, 300, 50), "150%"), ((100, 10, 20, 50), "negative width")])
def test_a_box_that_cannot_be_is_named_and_its_image_gets_no_half_list(project, tmp_path, format, box, cause):
    if (format, cause) == ("labelme", "negative width"):
        pytest.skip("LabelMe keeps corners in the order that they were dragged")
    files = files_in(format, [BOXES[0], ("dog", box)])
    [(name, outcome)] = failures(import_files(project, tmp_path, IMAGE | files)).items()
    assert (name in files, cause in outcome, marks_on(project)) == (True, True, None)
    assert any(place in outcome for place in (" 2:", "line 3:", "result 1:"))


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_rounding_overshoot_is_clipped(project, tmp_path, format):
    import_files(project, tmp_path, IMAGE | files_in(format, [("cat", (20, 10, 200.6, 100.4))]))
    assert marks_on(project)[0].box[2:] == (1, 1)


@pytest.mark.parametrize("format", ["coco", "voc", "cvat", "label-studio", "labelme", "masks"])
def test_a_declared_size_that_does_not_fit_is_reported(project, tmp_path, format):
    items = import_files(project, tmp_path, {"images/a.jpg": picture_bytes((300, 100))} | files_in(format))
    assert "size as 200x100, and the image is 300x100" in "".join(failures(items).values())


@pytest.mark.parametrize("format", ["coco", "voc", "cvat", "label-studio", "labelme"])
@pytest.mark.parametrize("read_ahead", [16, 10**6])
def test_a_file_that_was_cut_short_stores_nothing(project, tmp_path, format, read_ahead, monkeypatch):
    read_in_pieces(monkeypatch, read_ahead)
    [(name, data)] = files_in(format).items()
    assert "not valid" in failures(import_files(project, tmp_path, IMAGE | {name: data[:-6]}))[name]
    assert marks_on(project) is None


@pytest.mark.parametrize("format", ["coco", "label-studio"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_file_is_streamed_to_the_same_result(project, tmp_path, format, encoding, monkeypatch):
    read_in_pieces(monkeypatch, 16)
    monkeypatch.setattr(documents, "MAX_JSON_BYTES", 0)
    files = {name: data.decode().encode(encoding) for name, data in files_in(format).items()}
    import_files(project, tmp_path, IMAGE | files)
    assert boxes_on(project) == BOXES


@pytest.mark.parametrize(
    "pack",
    [
        lambda files: {"set.zip": zipped(files)},
        lambda files: {"set.tar": tarred(files)},
        lambda files: {"set.bin": tarred(files, "w:gz")},
        lambda files: {"set.zip": zipped({"inner.tar.xz": tarred(files, "w:xz")})},
        lambda files: {f"{name}.gz": gzip.compress(data) for name, data in files.items()},
    ],
)
def test_archives_are_told_by_content_and_unpacked_where_they_lie(project, tmp_path, pack):
    assert failures(import_files(project, tmp_path, pack(IMAGE | files_in("yolo")))) == {}
    assert boxes_on(project) == BOXES
