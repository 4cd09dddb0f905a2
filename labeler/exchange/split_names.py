"""The split that a folder, a file or a column names. Imports use it, and so do projects stored before splits were."""

import functools
import re
from typing import Any

WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
WORDS |= dict.fromkeys(("val", "valid", "validation", "eval", "dev"), "val")
# `train2017` and `obj_valid_data`, but not `blood_test`.
FOLDER = re.compile(r"(?:(?:obj|images?|imgs?|seg)[ _-]?)?([a-z]+?)(?:[ _-]?(?:\d+|images?|imgs?|set|data|dev|a|b))*")
RARE_WORDS = ("eval", "dev")  # in a path, these are seldom a split


def split_named(value: Any) -> str:
    """Of a column's value or a CVAT subset. It is empty if that is no split."""
    found = FOLDER.fullmatch(str(value).strip().casefold()[:60])
    return WORDS.get(found[1], "") if found else ""


def split_of_folders(name: str, within: str = "") -> str:
    """The outermost decides, since `test/train/1.jpg` shows a train. `within` is the folder that was imported."""
    folders = (folder for folder in [*name.split("/")[:-1], within] if not folder.casefold().startswith(RARE_WORDS))
    return next(filter(None, map(split_named, folders)), "")


@functools.lru_cache(maxsize=8)  # each of its entries asks
def split_of_file(name: str) -> str:
    """Of a file about many images, such as `instances_val2017.json` or `valid/_annotations.coco.json`."""
    words = re.findall("[a-z]+", name.rpartition("/")[2].casefold())
    named = {WORDS[word] for word in words if word in WORDS and word not in RARE_WORDS}
    return "" if len(named) > 1 else named.pop() if named else split_of_folders(name)
