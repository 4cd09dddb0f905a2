"""One decoder and one JSON reader, whatever a file's size."""

import io
import json
import random

import pytest

from judging import json_stream
from judging.errors import Refused
from judging.json_text import JsonReader, parse_json
from judging.text import encoding_of
from tests.build import import_files, zipped
from tests.exchange.files import PICTURE, boxes_on, coco, failures, files_in, report, voc

IMAGE = {"images/a.jpg": PICTURE}
BOX = (20, 10, 100, 50)
TEXTS = ["a", "0 .5 .5 .2 .2\n", "{}", "café\nthé\n", "€ 5 – “x”\n", "Größe;Äpfel", '{"counts": "0Pm3@@]^^;;<<="}']  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_short_and_odd_text_keeps_its_characters(encoding):
    for text in TEXTS + ([] if encoding == "cp1252" else ["汽车\n行人\n", "é", "ÀÁÂ§¶¤¤¤", "🐈,кот"]):
        data = text.encode(encoding)
        assert data.decode(encoding_of(data)).lstrip("\ufeff") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_start_that_ends_inside_a_character_is_still_unicode(encoding):
    data = ('{"name": "a cat 🐈 猫"}, ' * 30).encode(encoding)
    assert {data.decode(encoding_of(data[:end], is_cut=True)) for end in range(300, 420, 4)} == {data.decode(encoding)}


@pytest.mark.parametrize("format", ["yolo", "csv", "voc", "labelme"])
def test_the_report_names_an_encoding_that_is_not_unicode_and_an_option_gives_another(project, tmp_path, format):
    files = {name: data.decode().encode("gbk") for name, data in files_in(format, [("汽车", BOX)]).items()}
    import_files(project, tmp_path, IMAGE | files, dry_run=True)
    assert ("not valid UTF-8" if format == "labelme" else "read as cp1252") in report(project)
    import_files(project, tmp_path, IMAGE | files, encoding="GBK")
    assert (boxes_on(project), "read as gbk" in report(project)) == ([("汽车", BOX)], True)


@pytest.mark.parametrize("saved_as", ["shift_jis", "utf-8"])
def test_xml_is_read_as_it_declares_unless_it_is_unicode(project, tmp_path, saved_as):
    text = '<?xml version="1.0" encoding="Shift_JIS"?>' + voc([("ねこ", BOX)]).decode()
    import_files(project, tmp_path, IMAGE | {"a.xml": text.encode(saved_as)})
    assert boxes_on(project) == [("ねこ", BOX)]


def test_the_names_in_a_zip_take_the_encoding_too(project, tmp_path):
    archive = zipped({"XXXX.jpg": PICTURE}).replace(b"XXXX", "汽车".encode("gbk"))
    import_files(project, tmp_path, {"set.zip": archive}, encoding="gbk")
    assert project.images.get().name == "汽车.jpg"


def test_an_unknown_encoding_is_refused(project, tmp_path):
    with pytest.raises(Refused, match="no such encoding"):
        import_files(project, tmp_path, IMAGE, encoding="base64")


@pytest.mark.parametrize("padding", [0, 5 * 2**20])
def test_a_repeated_key_and_a_code_fence_fare_the_same_at_any_size(project, tmp_path, padding):
    data = coco([{"bbox": [20, 10, 80, 40]}])[:-1] + b" " * padding + b"}"
    twice = data.replace(b'"bbox"', b'"bbox": [1, 1, 2, 2], "bbox"')
    assert "twice" in failures(import_files(project, tmp_path, IMAGE | {"c.json": twice}))["c.json"]
    import_files(project, tmp_path, {"c.json": b"```json\n" + data + b"\n```\n"})
    assert boxes_on(project) == [("cat", BOX)]


def test_text_in_pieces_gives_the_values_and_the_places_that_whole_text_does(monkeypatch):
    monkeypatch.setattr("judging.json_text.READ_AHEAD", 8)
    chance = random.Random(1)
    text = json.dumps([{"a": [1.5e-7, -20, "x\\n"], "b": None}, 12345.678, True, "é", [], 1e21], indent=1)

    def outcome(read, *given):
        try:
            return read(*given)
        except Refused as cause:
            return str(cause)

    for _ in range(300):
        at, size = chance.randrange(1, len(text)), chance.randint(1, 9)
        broken = text[:at] + chance.choice(["", "", "?", ","]) + text[at:]
        pieces = [broken[start : start + size] for start in range(0, len(broken), size)]
        whole, walked = outcome(parse_json, broken), outcome(lambda p: list(JsonReader(p).entries()), pieces)
        assert walked == whole or walked.rpartition(":")[0] == whole.rpartition(":")[0]
    assert list(json_stream.entries(io.BytesIO(text.encode("utf-16")))) == json.loads(text)
