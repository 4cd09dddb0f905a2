"""The names of a data set's classes: YOLO's `data.yaml`, or a text file with one a line."""

import functools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import yaml
from django.template.defaultfilters import pluralize
from pydantic import ValidationError

from judging.errors import Refused
from judging.json_text import check_storable
from judging.label_schema import Definition, Skeleton
from judging.pictures import SUFFIXES
from judging.shapes.skeleton import MAX_KEYPOINTS
from labeler.datasets.define_labels import adopt_definitions
from labeler.datasets.labels import add_labels, current_labels, rename_label
from labeler.exchange.imports.assign_splits import state_folders
from labeler.exchange.imports.await_images import NotYet, resume_label_files
from labeler.exchange.imports.documents import START_BYTES, Document
from labeler.exchange.imports.stages import Stage
from labeler.exchange.split_names import split_named
from labeler.jobs.models import Item

TEXT_FILES = re.compile(
    r".*\.names|(predefined_)?(classes|_classes|labels|class_names|names|codes|obj_names)\.txt|.*darknet\.labels", re.I
)
MAX_BYTES = 16 * START_BYTES


@dataclass(frozen=True)
class ClassList:
    names: dict[int, str] = field(default_factory=dict)
    keypoints: tuple[int, int] | None = None  # in a pose data set: how many, and the numbers that each has
    folders: dict[str, list[str]] = field(default_factory=dict)  # by split
    joints: dict[int, list[str]] = field(default_factory=dict)  # the names of each class's keypoints


def recognises(document: Document) -> bool:
    if document.suffix in (".yaml", ".yml"):
        return re.search(r"""(^|[{,\r])\s*["']?names["']?\s*:""", document.text_start, re.MULTILINE) is not None
    names_images = any(
        word.lower().endswith(tuple(SUFFIXES)) for word in re.split(r"[\s,;]", document.text_start[:500])
    )
    return TEXT_FILES.fullmatch(document.file_name) is not None and not names_images


def check(document: Document) -> Callable[[], str]:
    classes = read(document)
    names = classes.names

    def store() -> str:
        labels = list(current_labels(document.job.project).order_by("number"))
        are_numbers = all(label.name == str(number) for number, label in enumerate(labels))
        if are_numbers:  # from files that came with no list
            for number, label in enumerate(labels):
                if not names.get(number, "0").isdecimal():
                    rename_label(label, names[number])
        add_labels(document.job.project, (names[number] for number in sorted(names)))  # in order, so an export keeps it
        if skeletons := dict(_skeletons(classes)):
            adopt_definitions(document.job.project, skeletons)
        resume_label_files(document.job)
        state_folders(document, classes.folders)
        return f"{len(names):,} name{pluralize(len(names))}"

    return store


def _skeletons(classes: ClassList) -> Iterator[tuple[str, Definition]]:
    """So that reviewers can draw more of a pose data set's skeletons. Points with no names count from 1."""
    if classes.keypoints and classes.keypoints[0] <= MAX_KEYPOINTS:
        numbered = [str(place) for place in range(1, classes.keypoints[0] + 1)]
        for number, name in classes.names.items():
            points = classes.joints.get(number, []) if classes.joints else numbered
            if name.strip():
                with suppress(ValidationError):
                    yield name.strip(), Definition(skeleton=Skeleton(points=points))


def read(document: Document) -> ClassList:
    if document.size > MAX_BYTES:
        raise Refused(f"the file is over the limit of {MAX_BYTES // 2**20} MiB for a list of classes")
    if document.suffix not in (".yaml", ".yml"):
        classes = ClassList(dict(enumerate(filter(None, map(str.strip, document.lines())))))
    else:
        classes = _from_yaml("".join(document.lines()))
    check_storable(list(classes.names.values()))
    return classes


def _from_yaml(text: str) -> ClassList:
    try:
        data = yaml.load(text, yaml.BaseLoader)  # all text, or a class named `no` or `01` would be changed
        listed, shape = data["names"], data.get("kpt_shape")
        names = {int(key): name for key, name in (listed.items() if isinstance(listed, dict) else enumerate(listed))}
        if isinstance(listed, str) or not all(isinstance(name, str) for name in names.values()):
            raise TypeError
        given = {split_named(key): [paths] if isinstance(paths, str) else paths for key, paths in data.items()}
        folders = {
            split: [path for path in given[split] if isinstance(path, str) and path.isprintable() and path]
            for split in given
            if split
        }
        named = data.get("kpt_names") or {}
        joints = {int(key): list(map(str, one)) for key, one in named.items()} if isinstance(named, dict) else {}
        return ClassList(names, (int(shape[0]), int(shape[1])) if shape else None, folders, joints)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Refused(f"not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        raise Refused("its `names` is neither a list of names nor a table from numbers to names") from None


def require_sound_lists(document: Document) -> None:
    """Numbers are no labels to accept, if their names came and could not be read."""
    if broken := document.job.items.filter(
        state=Item.State.FAILED, stage=Stage.CONTEXT, payload__format="classes"
    ).first():
        raise NotYet(f"its classes' names are in {broken.name}, which was refused; the marks come in once that does")


def class_list_for(document: Document) -> ClassList | None:
    """The nearest in the same import. Failing that, the only one that the project was ever given."""
    found = document.others(Stage.CONTEXT, "classes")
    if above := [other for other in found if document.name.startswith(other.folder)]:
        found = [other for other in above if other.folder == above[0].folder]
    elif found:
        found = [
            other for other in found if document.distance_to(other.name)[0] == document.distance_to(found[0].name)[0]
        ]
    else:
        found = document.earlier(Stage.CONTEXT, "classes")
    lists = [_read_once(other) for other in found]
    if different := next((other for other, one in zip(found, lists, strict=True) if one.names != lists[0].names), None):
        raise Refused(
            f"its classes could be those of {found[0].name} or of {different.name}; import it with one of them"
        )
    return max(lists, key=lambda one: one.keypoints is not None, default=None)


_read_once = functools.lru_cache(maxsize=8)(read)  # every label file asks
