"""Writes a folder of generated questions: `instances.jsonl`, the images and the traces."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from types import ModuleType

from PIL import Image

from judging.pictures import to_png
from judging.questions.counting import ROWS_FILE, TRACES_FILE, Counting, to_line
from judging.scenes import construction, farmstead

SCENES: dict[str, ModuleType] = {"construction": construction, "farmstead": farmstead}
ANSWERS = 6  # 0 to 5


def make_scene(name: str, seed: int, index: int) -> tuple[Counting, Image.Image]:
    """Depends on nothing but its arguments, so a longer run starts with the same scenes as a shorter one.

    Each six in a row have every answer once, in an order that their names do not give away. Over as many sixes as
    the scene has variants of its question, each variant has every answer once.
    """
    scene, (turn, place) = SCENES[name], divmod(index, ANSWERS)
    count = _shuffled(f"{name} {seed} answers {turn}")[place]
    offset = _shuffled(f"{name} {seed} variants {turn // len(scene.VARIANTS)}")[count]
    variant = scene.VARIANTS[(offset + turn) % len(scene.VARIANTS)]
    question, picture = scene.make_scene(Random(f"{name} {seed} {index}").getrandbits(52), variant, count)
    return question, picture


def write_scenes(name: str, count: int, seed: int, folder: Path) -> Iterator[str]:
    """Yields each image's path once it is written."""
    for part in (folder / "images", (folder / TRACES_FILE).parent):
        part.mkdir(parents=True, exist_ok=True)
    with (folder / ROWS_FILE).open("wb") as rows, (folder / TRACES_FILE).open("wb") as traces:
        for index in range(count):
            question, picture = make_scene(name, seed, index)
            # The seed is in the name so that several runs can be imported into one project.
            path, png = f"images/{name}-{seed}-{index:06}.png", to_png(picture)
            (folder / path).write_bytes(png)
            row, trace = question.record(path, hashlib.sha256(png).hexdigest(), index)
            rows.write(to_line(row).encode())
            traces.write(to_line(trace).encode())
            yield path


def _shuffled(key: str) -> list[int]:
    return Random(key).sample(range(ANSWERS), ANSWERS)
