"""Imports a folder of photos with a label file each, and compares its processor time with decoding them once.

python benchmarks/folder_import.py PHOTOS [--count 2000] [--format yolo|voc]

The photos are repeated, each copy with other bytes, until there are enough. DATABASE_URL picks the database.
The processor time over the time on the clock shows how many cores the import used. PostgreSQL's own is not counted.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

BOXES = 7  # COCO's mean for an image


def write_folder(photos: list[Path], folder: Path, count: int, format_name: str) -> None:
    chance = random.Random(0)
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    (folder / "classes.txt").write_text("".join(f"class {number}\n" for number in range(80)))
    for number in range(count):
        photo = photos[number % len(photos)]
        (folder / f"images/{number}.jpg").write_bytes(photo.read_bytes() + b"%d" % number)
        boxes = [(chance.randrange(80), chance.uniform(0.2, 0.8), chance.uniform(0.2, 0.8)) for _ in range(BOXES)]
        if format_name == "yolo":
            (folder / f"labels/{number}.txt").write_text("".join(f"{n} {x:.6f} {y:.6f} 0.2 0.3\n" for n, x, y in boxes))
        else:
            corners = "<xmin>{0:.0f}</xmin><ymin>{1:.0f}</ymin><xmax>100</xmax><ymax>100</ymax>"
            objects = (
                f"<object><name>{n}</name><bndbox>{corners.format(x * 99, y * 99)}</bndbox></object>"
                for n, x, y in boxes
            )
            (folder / f"labels/{number}.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")


def run(data: Path, *arguments: str | Path) -> tuple[float, float]:
    """Processor seconds and seconds on the clock."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    environment = os.environ | {"TRUEMARK_DATA": str(data)}
    subprocess.run(
        [sys.executable, "-m", "labeler", *arguments], env=environment, check=True, stdout=subprocess.DEVNULL
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--format", choices=["yolo", "voc"], default="yolo")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = Path(scratch, "set"), Path(scratch, "data")
        write_folder(sorted(given.photos.glob("*.jpg")), folder, given.count, given.format)
        started = time.process_time()
        for path in (folder / "images").iterdir():
            with Image.open(path) as photo:
                photo.load()
        decoding = time.process_time() - started
        run(data, "migrate")
        used, clock = run(data, "import", f"folder-{os.getpid()}", folder)
    print(f"Decoding: {decoding:.1f} s. Importing: {used:.1f} s of processor, {clock:.1f} s on the clock.")
    print(f"That is {used / decoding:.1f} times the decoding, and {1000 * used / given.count:.1f} ms a photo.")
    print(f"It kept {used / clock:.2f} of {os.cpu_count()} cores busy. That means something only on a quiet machine.")


if __name__ == "__main__":
    main()
