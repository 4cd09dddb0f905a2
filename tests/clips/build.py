"""A small data set in RPX's layout. No real mask or tar was available, so these follow its description."""

import io
import json
import tarfile

import numpy as np
import pyarrow.parquet
from PIL import Image as Pillow

from tests.build import encoded, export, import_files, picture_bytes

CLIP = "scenes/scene058/ego/"
WIDTH, HEIGHT = 64, 40
OBJECTS = {"18.2": ("boot", ["White"]), "18.20": ("tall_boot", [" GRAY ", "red"]), "7": ("mug", ["dark  gray"])}
MAPPING = {1: ("18.2", "boot"), 3: ("18.20", "tall_boot"), 5: ("unknown", "unlabeled")}
# Index 3 is hidden in the second frame, 8 has no identity, and 10006 is a speck in the last.
SHOWN = [(1, 3, 5, 8), (1, 8), (1, 3, 10006)]
PLACES = {1: (2, 4, 14, 30), 3: (16, 2, 30, 20), 5: (32, 22, 40, 38), 8: (42, 6, 60, 26), 10006: (62, 38, 63, 39)}


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def untarred(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def mask(number):
    values = np.zeros((HEIGHT, WIDTH), np.uint16)
    for index in SHOWN[number]:
        left, top, right, bottom = PLACES[index]
        values[top + number // 2 : bottom + number // 2, left:right] = index
    if number == 0:
        values[10:14, 6:9] = 0  # a hole
    return values


def mask_png(number):
    """Each frame's is of another kind: 8-bit, palette and 16-bit."""
    values = mask(number)
    picture = Pillow.fromarray(values if number == 2 else values.astype(np.uint8))
    if number == 1:
        picture.putpalette([(value * 37 + 90) % 256 for value in range(768)])
    return encoded(picture)


def mapping_json(mapping=MAPPING):
    entries = {n: {"mask_index": n, "object": {"id": id_, "name": name}} for n, (id_, name) in mapping.items()}
    return json.dumps(entries).encode()


def catalogue_files():
    entries = [
        {"source_catalog_id": id_, "object_name": name, "object_id": name, "global_object_id": number}
        for number, (id_, (name, _)) in enumerate(OBJECTS.items(), start=1)
    ]
    files = {"manifest/object_catalog_v1.json": json.dumps({"objects": entries}).encode()}
    for entry, (name, colors) in zip(entries, OBJECTS.values(), strict=True):
        questions = {"What color is it?": colors, "What is it made of?": ["rubber, mostly"], "Its name?": ["thing"]}
        files[f"objects_meta/{name}/questionnaire.json"] = json.dumps(entry | {"questions": questions}).encode()
    return files


def question_files():
    columns = {"target_oid": ["18.2", None, None], "answer_oids": [None, '["7", "99.1"]', "[]"]}
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return {"vqa/attribute.parquet": file.getvalue()}


def frame_files(folder=CLIP, colour=0):
    frames = {f"rgb/{n:05}.webp": picture_bytes((WIDTH, HEIGHT), (n * 60, colour, 90), "WEBP") for n in range(3)}
    return {f"{folder}rgb.tar": tarred(frames)}


def mask_files(folder=CLIP):
    return {f"{folder}labels/masks/v1.tar": tarred({f"sam2/masks/{n:05}.png": mask_png(n) for n in range(3)})}


def mapping_files(folder=CLIP, mapping=MAPPING):
    return {f"{folder}labels/sam2_meta/v1.tar": tarred({"sam2/mask_to_object.json": mapping_json(mapping)})}


def clip_files(folder=CLIP, colour=0):
    return frame_files(folder, colour) | mask_files(folder) | mapping_files(folder)


def import_clip(project, folder, **options):
    outcomes = import_files(project, folder, catalogue_files() | clip_files(), **options)
    assert {state for state, _ in outcomes.values()} == {"done"}, outcomes
    project.refresh_from_db()
    return project.clips.get()


def exported(project, **options):
    project.refresh_from_db()
    return export(project, "rpx", **options)


def masks_of(files, folder=CLIP):
    members = untarred(files[f"{folder}labels/masks/v1.tar"])
    return {name: np.asarray(Pillow.open(io.BytesIO(data))) for name, data in members.items()}


def mapping_of(files, folder=CLIP):
    return json.loads(untarred(files[f"{folder}labels/sam2_meta/v1.tar"])["sam2/mask_to_object.json"])


def rows_of(files, table="scene_condition_vocab"):
    return [json.loads(line) for line in files[f"{table}.jsonl"].splitlines()]


def prompts_of(files):
    return {row["mask_index"]: row["prompt_text"] for row in rows_of(files)}


def assert_masks(files, changes=None, folder=CLIP):
    """They are those imported, but for `changes` from one index to another."""
    found = masks_of(files, folder)
    assert list(found) == [f"sam2/masks/{n:05}.png" for n in range(3)]
    for number, values in enumerate(found.values()):
        expected = mask(number)
        for old, new in (changes or {}).items():
            expected[mask(number) == old] = new
        np.testing.assert_array_equal(values, expected)
