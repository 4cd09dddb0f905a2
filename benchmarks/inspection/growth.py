"""Processor time and peak memory of `truemark inspect`, from an empty cache, as the set grows.

    python -m benchmarks.inspection.growth [--images 1000 10000]

The real command runs with the real models. The pictures are generated and tiny, with one mark each, so that this takes
minutes: a photo costs many times more in the backbone, but the same for each image.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIZE = 60, 48
LABELS = ["ball", "block", "ring"]


def write_set(folder, count):
    """One label in fifty is wrong. Returns the names of those images."""
    chance, noise, images, objects = random.Random(0), np.random.default_rng(0), [], []
    for number in range(count):
        picture = Image.fromarray(noise.integers(110, 255, (6, 8, 3), np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
        side, label, pen = chance.randint(14, 22), chance.randrange(3), ImageDraw.Draw(picture)
        x, y = (chance.randint(1, length - side - 1) for length in SIZE)
        paint = tuple(chance.randint(0, 90) for _ in range(3))
        (pen.rectangle if label == 1 else pen.ellipse)(
            (x, y, x + side, y + side), paint if label < 2 else None, paint, 3
        )
        picture.save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": SIZE[0], "height": SIZE[1]})
        given = (label + (number % 50 == 0)) % 3
        objects.append({"id": number, "image_id": number, "category_id": given + 1, "bbox": [x, y, side, side]})
    categories = [{"id": number, "name": name} for number, name in enumerate(LABELS, 1)]
    (folder / "instances.json").write_text(
        json.dumps({"images": images, "annotations": objects, "categories": categories})
    )
    return {f"{number}.png" for number in range(0, count, 50)}


def truemark(home, *arguments):
    environment = os.environ | {"TRUEMARK_DATA": str(home / "data")}
    process = subprocess.Popen(
        [sys.executable, "-m", "labeler", *map(str, arguments)], env=environment, stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"truemark {arguments[0]} failed")
    return usage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 10_000])
    for count in parser.parse_args().images:
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            (home / "set").mkdir()
            wrong = write_set(home / "set", count)
            truemark(home, "import", "growth", home / "set")
            usage = truemark(home, "inspect", "growth", "--out", home / "suspects.jsonl")
            first = [json.loads(line) for line in (home / "suspects.jsonl").read_text().splitlines()][: count // 10]
            found = {Path(one["image"]).name for one in first if one["kind"] == "wrong-label"} & wrong
            seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
            print(
                f"{count:,} images: {seconds:.0f} s, {megabytes:,.0f} MiB, {len(found)} of {len(wrong)} found",
                flush=True,
            )


if __name__ == "__main__":
    main()
