"""Whether altered copies of photos are found, and nothing else.

    python -m benchmarks.copies FOLDER... [--seeds 3]

Each folder holds photos. For each seed, half of them get a copy that is rescaled (to 40-150%), recompressed (JPEG
quality 25-70), cropped (by 0-10% on each side), mirrored, or all four. Pictures go through the same thumbnails as in a
project. A false pair is one that joins two different photos, unless the untouched folder has that pair too; those are
listed, to be looked at. Exits non-zero unless the first folder has 90% found and at most one pair of either sort.
"""

import argparse
import io
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

from PIL import Image, ImageOps

from judging.likeness.copies import find_copies
from judging.pictures import to_jpeg

CHANGES = ("rescaled", "recompressed", "cropped", "mirrored", "all four")


def altered(picture, change, random):
    width, height = picture.size
    if change in ("cropped", "all four"):
        left, top, right, bottom = (round(random.uniform(0, 0.1) * side) for side in picture.size * 2)
        picture = picture.crop((left, top, width - right, height - bottom))
    if change in ("rescaled", "all four"):
        scale = random.uniform(0.4, 1.5)
        resampling = random.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
        picture = picture.resize([round(side * scale) for side in picture.size], resampling)
    if change in ("mirrored", "all four"):
        picture = ImageOps.mirror(picture)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=random.randint(25, 70) if change in ("recompressed", "all four") else 90)
    return Image.open(file)


def thumbnail(picture):
    content = to_jpeg(picture.convert("RGB"), 480)
    return lambda: Image.open(io.BytesIO(content))


def measure(folder, seeds):
    paths = sorted(Path(folder).iterdir())
    originals, started = [thumbnail(Image.open(path)) for path in paths], time.process_time()
    already = {(first, second): rest for first, second, *rest in find_copies(originals)}
    each = 1000 * (time.process_time() - started) / len(paths)
    print(f"{folder}: {len(already)} pairs among its {len(paths)} untouched photos, at {each:.0f} ms a photo")
    for (first, second), (score, how) in already.items():
        print(f"    {paths[first].name} {paths[second].name} {score} {how}")
    is_met = True
    for seed in range(seeds):
        random = Random(seed)
        chosen = random.sample(range(len(paths)), len(paths) // 2)
        changes = [CHANGES[place % len(CHANGES)] for place in range(len(chosen))]
        copies = [thumbnail(altered(Image.open(paths[n]), c, random)) for n, c in zip(chosen, changes, strict=True)]
        pairs, source = {pair[:2] for pair in find_copies(originals + copies)}, [*range(len(paths)), *chosen]
        found = Counter(changes[place] for place, n in enumerate(chosen) if (n, len(paths) + place) in pairs)
        false = [p for p in pairs if len(two := {source[n] for n in p}) == 2 and tuple(sorted(two)) not in already]
        by_change = ", ".join(f"{change} {found[change]}/{changes.count(change)}" for change in CHANGES)
        print(f"  seed {seed}: {found.total()} of {len(chosen)} found ({by_change}); {len(false)} false pairs")
        is_met &= found.total() >= 0.9 * len(chosen) and len(false) + len(already) <= 1
    return is_met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    met = [measure(folder, given.seeds) for folder in given.folders]
    sys.exit(not met[0])
