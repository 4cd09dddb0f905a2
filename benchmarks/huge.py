"""What a huge picture costs.

    python -m benchmarks.huge COCO [--only import|zoom|masks|detector]

COCO holds `instances.json` and `images/`. Its photos are laid side by side, at their own size, to fill a picture.
Exits non-zero if a target is missed.

Import: processor time and peak memory of `truemark import`, with its start, for 108 megapixels as JPEG and 200 as TIFF.
Zoom: one web process, and eight people who at once fetch the preview, 150 tiles and 25 marks' crops of the JPEG. The
picture starts with no tiles, as after a restore, so a worker makes them meanwhile.
Masks: processor time of an export, within one process, of 5,000 small boxes on 108 megapixels and of none; and of
300 small masks as `yolo-polygons`, on a 4K picture and on the huge one.
Detector: the default one, on all the photos as one picture, whole and as it runs by itself.
"""

import argparse
import hashlib
import itertools
import json
import math
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.rivals.truemark import API, USERS
from benchmarks.work import Client
from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import union_of
from judging.pyramids import grids
from tests.servers import Install

HUGE, LARGEST, FOUR_K = Size(12_000, 9_000), Size(16_000, 12_500), Size(3840, 2160)
CELL, PEOPLE = 640, 8
TIME_EXPORTS = """
import tempfile, time
from pathlib import Path
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.write_exports import write_export
from labeler.exchange.options import ExportOptions
from labeler.projects.find_projects import find_project
for project, format in {cases}:
    with tempfile.TemporaryDirectory() as folder:
        start, options = time.process_time(), ExportOptions(format=format, marks="all", images=False)
        write_export(find_project(project), options, Bundle(Path(folder)))
        print(time.process_time() - start)
        assert any(Path(folder).rglob("picture.*")), "nothing was exported"
"""


def mosaic(paths, size):
    """With the corner of each photo."""
    picture, photos = Image.new("RGB", size, "grey"), itertools.cycle([Image.open(path) for path in paths])
    corners = [(x, y) for y in range(0, size.height, CELL) for x in range(0, size.width, CELL)]
    for corner, photo in zip(corners, photos, strict=False):
        picture.paste(photo, corner)
    return picture, corners


def small_boxes(count, size):
    chance = random.Random(0)
    for _ in range(count):
        x, y = chance.uniform(0, size.width - 60), chance.uniform(0, size.height - 60)
        yield geometry.pixel_xywh_to_fractions((x, y, chance.uniform(15, 60), chance.uniform(15, 60)), size)


def import_boxes(install, project, source, size, count, *, as_masks=False):
    folder = install.folder.parent / project
    folder.mkdir()
    (folder / "picture.jpg").hardlink_to(source)
    objects = []
    for number, box in enumerate(small_boxes(count, size)):
        place = {"id": number, "image_id": 1, "category_id": 1, "bbox": geometry.fractions_to_pixel_xywh(box, size)}
        if as_masks:
            place["segmentation"] = union_of([Mark(shape="box", box=box)], size).to_coco()
        objects.append(place)
    images = [{"id": 1, "file_name": "picture.jpg", "width": size.width, "height": size.height}]
    coco = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "thing"}]}
    (folder / "instances.json").write_text(json.dumps(coco))
    install.run("import", project, folder)


def importing(install, photos, jpeg):
    tiff, small = jpeg.with_name("largest.tif"), photos[0]
    mosaic(photos, LARGEST)[0].save(tiff)
    install.run("import", "first", small)  # which makes the database
    for what, path in (("one small photo", small), ("108 megapixels, JPEG", jpeg), ("200 megapixels, TIFF", tiff)):
        # Through a small process, since a child that was forked from here would start with this process's peak.
        command = [sys.executable, "-m", "labeler", "import", what, str(path)]
        measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
        measure += "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(sum(used[:2]), used.ru_maxrss / 1024)"
        used = subprocess.check_output([sys.executable, "-c", measure, *command], env=install.environment).split()
        print("Import of {}: {:.1f} s, {:.0f} MiB".format(what, *map(float, used)))
    return True


def zooming(install, jpeg):
    import_boxes(install, "work", jpeg, HUGE, 5000)
    sha256 = hashlib.sha256(jpeg.read_bytes()).hexdigest()
    for stored in install.folder.rglob(f"derived/*/{sha256}-tiles"):
        print(f"The tiles take {stored.stat().st_size / 2**20:.0f} MiB, and the JPEG {jpeg.stat().st_size / 2**20:.0f}")
        stored.unlink()
    *tokens, _ = install.run("shell", "-v0", "-c", USERS.format(count=PEOPLE)).stdout.split()
    with install.up("--web-processes", "1") as link:
        lead, *people = (Client(link.partition("/sign-in")[0], Authorization=f"Token {token}") for token in tokens)
        [image] = lead.call("GET", f"{API}/images/").json()["results"]
        item = lead.call("POST", f"{API}/images/{image['id']}/lease/").json()

        def fetch(person, path):
            start = time.perf_counter()
            while (answer := person.pool.request("GET", person.site + path, headers=person.headers)).status == 409:
                time.sleep(0.5)
            assert answer.data.startswith(b"\xff\xd8"), (path, answer.status)
            return time.perf_counter() - start

        def zoom(number):
            chance, person, times = random.Random(number), people[number], []
            fetch(person, item["image"]["preview"])
            for turn in range(150):
                column, row = map(chance.randrange, grids(HUGE)[turn % 3])
                times.append(fetch(person, item["image"]["tiles"].format(level=turn % 3, column=column, row=row)))
            for mark in chance.sample(item["marks"], 25):
                fetch(person, f"{API}/marks/{mark['id']}/crop/")
            return times

        with ThreadPoolExecutor(PEOPLE) as threads:
            times = list(itertools.chain(*threads.map(zoom, range(PEOPLE))))
        children = psutil.Process(install.server.pid).children(recursive=True)
        peak = max(peak_of(child) for child in children if "labeler.operations.web" in child.cmdline())
    print(f"Eight people zooming: the web process peaked at {peak:.0f} MiB; a tile took {np.median(times):.3f} s")
    return peak < 500


def peak_of(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def masks(install, photos, jpeg):
    mosaic(photos, FOUR_K)[0].save(ordinary := jpeg.with_name("4k.jpg"))
    import_boxes(install, "none", jpeg, HUGE, 0)
    import_boxes(install, "many", jpeg, HUGE, 5000)
    import_boxes(install, "masks-4k", ordinary, FOUR_K, 300, as_masks=True)
    import_boxes(install, "masks-huge", jpeg, HUGE, 300, as_masks=True)
    formats = ("instance-masks", "class-masks")
    cases = [("masks-4k", "yolo-polygons")] * 2 + [("masks-huge", "yolo-polygons")]  # the first loads the code
    cases += [(project, format) for format in formats for project in ("none", "many")]
    _, *seconds = map(float, install.run("shell", "-v0", "-c", TIME_EXPORTS.format(cases=cases)).stdout.split())
    print("yolo-polygons of 300 masks: {:.2f} s at 4K, {:.2f} s on 108 megapixels".format(*seconds))
    pairs = list(zip(seconds[2::2], seconds[3::2], strict=True))
    for format, (none, many) in zip(formats, pairs, strict=True):
        print(f"{format}: {many:.1f} s with 5,000 boxes, {none:.1f} s with none: {many / none:.2f} times")
    return all(many <= 3 * none for none, many in pairs)


def detector(folder):
    from benchmarks.detector import judge_marks
    from judging.routes import tiling
    from judging.routes.config import DEFAULTS, load_routes

    truth = json.loads((folder / "instances.json").read_text())
    columns = math.ceil(math.sqrt(len(truth["images"])))
    size = Size(columns * CELL, math.ceil(len(truth["images"]) / columns) * CELL)
    picture, corners = mosaic([folder / "images" / image["file_name"] for image in truth["images"]], size)
    for x, y in corners[len(truth["images"]) :]:
        picture.paste("grey", (x, y, x + CELL, y + CELL))
    at = {image["id"]: corner for image, corner in zip(truth["images"], corners, strict=False)}
    objects = [one | {"bbox": np.add(one["bbox"], (*at[one["image_id"]], 0, 0))} for one in truth["annotations"]]
    categories = {category["name"]: category["id"] for category in truth["categories"]}
    route, recalls = load_routes()[DEFAULTS["annotate"]], []
    for what, own in (("whole", route.model_copy(update={"tile_side": 0})), ("by itself", route)):
        start = time.process_time()
        found = tiling.detect(own, picture, route.min_score)
        judged = [right for _, right in judge_marks(found, objects, size, categories) if right is not None]
        recalls.append(sum(judged) / sum(not one["iscrowd"] for one in objects))
        print(
            f"Detector on {math.prod(size) / 1e6:.0f} megapixels, {what}: {sum(judged)} of {len(judged)} marks right, "
            f"recall {recalls[-1]:.3f}, {time.process_time() - start:.0f} s"
        )
    return recalls[1] > recalls[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["import", "zoom", "masks", "detector"], action="append")
    given = parser.parse_args()
    photos = sorted((given.folder / "images").iterdir())
    with tempfile.TemporaryDirectory() as name:
        mosaic(photos, HUGE)[0].save(jpeg := Path(name, "huge.jpg"), quality=90)
        parts = {
            "import": lambda install: importing(install, photos, jpeg),
            "zoom": lambda install: zooming(install, jpeg),
            "masks": lambda install: masks(install, photos, jpeg),
            "detector": lambda install: detector(given.folder),
        }
        met = [parts[part](Install(Path(name, "data"))) for part in given.only or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
