"""CVAT's tracks, as the shapes that it shows on each frame, and the images that those frames are."""

import copy
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from judging.canvas import number
from judging.errors import Refused
from labeler.exchange.formats.xml_text import text_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.pair_images import SETS, words_in
from labeler.exchange.imports.stages import Stage
from labeler.jobs.models import Item

MAX_FRAMES = 1_000_000
MOVING = ("xtl", "ytl", "xbr", "ybr", "cx", "cy", "rx", "ry")


@dataclass(frozen=True)
class Task:
    size: tuple[str, str] = ("", "")
    first: int = 0
    count: int = 0  # of its frames, if that is known
    step: int = 1


def tasks_in(meta: Element) -> dict[str, Task]:
    """By id. A project numbers its tasks' frames on from each other. The first is also under an empty id."""
    tasks, passed = {}, 0
    for task in meta.findall(".//task") or meta.findall("job"):
        sized = task if task.find("original_size") is not None else meta
        size = text_of(sized, "original_size/width"), text_of(sized, "original_size/height")
        step = re.search(r"step=0*([1-9]\d{0,8})", text_of(task, "frame_filter"))
        count, start = (int(number(text_of(task, name) or 0, name)) for name in ("size", "start_frame"))
        tasks[text_of(task, "id")] = Task(size, passed + start, count, int(step[1]) if step else 1)
        passed += start + count * (int(step[1]) if step else 1)
    return {"": next(iter(tasks.values()), Task())} | tasks


def shapes_of(track: Element, task: Task, document: Document) -> Iterator[tuple[int, Element]]:
    """A track moves evenly between the frames that list it, and stays after the last unless that is `outside`."""
    listed = sorted(
        ((_frame_of(shape), shape) for shape in track if shape.tag != "attribute"), key=lambda pair: pair[0]
    )
    end = task.first + task.count * task.step
    for (frame, shape), (until, target) in itertools.zip_longest(listed, listed[1:], fillvalue=(end, Element("end"))):
        if shape.get("outside") == "1":
            continue
        shape.attrib |= {"label": track.get("label", ""), "track": track.get("id", "")}
        shape.attrib |= {"group_id": track.attrib["group_id"]} if "group_id" in track.attrib else {}
        shape.extend(track.findall("attribute"))
        yield frame, shape
        between = range(frame + task.step, until, task.step) if document.options.tracks == "interpolate" else range(0)
        if len(between) > MAX_FRAMES:
            raise Refused(f"track {track.get('id')!s:.20} goes on for over {MAX_FRAMES:,} frames")
        for later in between:
            document.notes[
                "shapes filled in between a track's key frames; for those alone, use --tracks keyframes"
            ] += 1
            yield later, _moved(shape, target, (later - frame) / (until - frame)) if target.tag == shape.tag else shape


def _frame_of(shape: Element) -> int:
    if not 0 <= (frame := int(number(shape.get("frame"), "a track's frame"))) < 10**9:
        raise Refused(f"there is no frame {frame}")
    return frame


def _moved(shape: Element, target: Element, share: float) -> Element:
    moved = copy.deepcopy(shape)
    for name in (name for name in (*MOVING, "rotation") if name in shape.attrib or name in target.attrib):
        start, end = (number(one.get(name, 0), name) for one in (shape, target))
        change = (end - start + 180) % 360 - 180 if name == "rotation" else end - start  # the shorter way round
        moved.set(name, str(start + change * share))
    if shape.get("points") and target.get("points"):
        before, after = _points(shape), _points(target)
        if len(before) != len(after) and shape.tag != "points":
            before, after = _alike(before, after, is_closed=shape.tag == "polygon")
        if len(before) == len(after):
            moved.set("points", ";".join(f"{x},{y}" for x, y in before + (after - before) * share))
    joints = {joint.get("label"): joint for joint in target.findall("points")}
    for place, joint in enumerate(moved):
        if joint.tag == "points" and joint.get("label") in joints:
            moved[place] = _moved(joint, joints[joint.get("label")], share)
    return moved


def _points(shape: Element) -> NDArray[np.float64]:
    pairs = [pair.partition(",")[::2] for pair in shape.get("points", "").split(";") if pair.strip()]
    return np.array([[number(value, "a point") for value in pair] for pair in pairs]).reshape(-1, 2)


def _alike(*outlines: NDArray[np.float64], is_closed: bool) -> list[NDArray[np.float64]]:
    """Outlines with different numbers of points, each given one wherever along its length any of them has one."""
    paths = [np.vstack([points, points[:1]]) if is_closed else points for points in outlines]
    lengths = [np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()] for path in paths]
    shares = [along / (along[-1] or 1) for along in lengths]
    wanted = np.unique(np.concatenate(shares))[: -1 if is_closed else None]
    return [
        np.c_[np.interp(wanted, at, path[:, 0]), np.interp(wanted, at, path[:, 1])]
        for at, path in zip(shares, paths, strict=True)
    ]


def stills_of(document: Document, subset: str, count: int) -> list[str] | None:
    """A task that was made from images has them as its frames, in name order. None if they are named as frames."""
    items = document.job.items.filter(state__in=Item.State.values, stage=Stage.IMAGE, name__startswith=document.folder)
    images = document.job.project.images.all()
    if not items.exists() and (not count or images[: count + 1].count() != count):
        return None
    names = sorted((items if items.exists() else images).values_list("name", flat=True))
    if any(re.search(r"(^|/)frame_\d{6}\.\w+$", name) for name in names):
        return None
    wanted = words_in(subset) & SETS
    return [
        name for name in names if wanted & words_in(name.rpartition("/")[0]) or (subset and f"/{subset}/" in f"/{name}")
    ] or names
