"""What exactly blind opinions differ on, in words: each field, with every opinion's value."""

import itertools
from dataclasses import dataclass
from typing import Any

from judging.matching import differing_fields, fields_of, flattened, same_place
from labeler.review.opinions import Matter, Opinion

SAID_ELSEWHERE = {"label", "strap.basic_label"}  # every answer is shown under its label
WORDS = {"color": "colour", "colors": "colours"}


@dataclass(frozen=True)
class Difference:
    field: str
    value: str


def mark_differences(matter: Matter) -> list[list[Difference]]:
    """A list for each opinion. One that rejects or lacks the mark has nothing to compare."""
    marks = [answer.kept if answer else None for answer in matter.answers]
    pairs = list(itertools.combinations([mark for mark in marks if mark], 2))
    names = dict.fromkeys(name for a, b in pairs for name in differing_fields(a, b) if name not in SAID_ELSEWHERE)
    has_moved = not all(same_place(a, b) for a, b in pairs)
    lists: list[list[Difference]] = []
    for mark in marks:
        own = [_difference(name, fields_of(mark).get(name)) for name in names] if mark else []
        if mark and has_moved and mark.bounds:
            own.append(Difference("Place", "{:.0%}, {:.0%} to {:.0%}, {:.0%}".format(*mark.bounds)))
        lists.append(own)
    return lists


def scene_differences(opinions: list[Opinion]) -> list[list[Difference]]:
    """A list for each opinion. Of a list such as the interactions, it has only the entries that not all share."""
    scenes = [flattened(opinion.review.annotation.scene or {}) for opinion in opinions]
    names = [
        name
        for name in dict.fromkeys(itertools.chain(*scenes))
        if any(scene.get(name) != scenes[0].get(name) for scene in scenes)
    ]
    return [[_difference(name, _unshared(scene, scenes, name)) for name in names] for scene in scenes]


def _unshared(scene: dict[str, Any], scenes: list[dict[str, Any]], name: str) -> Any:
    values = [one.get(name) for one in scenes]
    if not all(isinstance(value, list) for value in values):
        return scene.get(name)
    lists: list[Any] = values
    if not any(entry not in other for one in lists for entry in one for other in lists):
        return scene[name]  # only the order differs
    return [entry for entry in scene[name] if not all(entry in other for other in lists)]


def _difference(name: str, value: Any) -> Difference:
    last = name.removeprefix("extra.") if name.startswith("extra.") else name.rpartition(".")[2]
    return Difference(WORDS.get(last, last).replace("_", " ").capitalize(), _in_words(value))


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", []):
        return "none"
    if isinstance(value, list):
        return ("; " if isinstance(value[0], dict) else ", ").join(map(_in_words, value))
    if isinstance(value, dict):
        said = ((name.replace("_", " "), inner) for name, inner in value.items() if inner not in (None, "", []))
        return " · ".join(f"{name} {_in_words(inner)}" for name, inner in said)
    return f"{value:.3g}" if isinstance(value, float) else str(value)
