"""Plants one clear mistake among marks, of a kind that models make."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from judging import geometry
from judging.conflicts import TOUCHES, match_marks, overlap
from judging.marks import Mark
from judging.strap.repair import follow_fix

MIN_AREA = 0.002  # of the image. A mistake on a speck tests eyesight, not care.
LOOSE = (0.25, 0.4)  # IoU with the right mark: well below what passes
DUPLICATE = (0.6, 0.85)  # far enough off to be seen as a second mark
TRIES = 30


class Plant(StrEnum):
    WRONG_LABEL = "wrong-label"
    LOOSE = "loose"
    DUPLICATE = "duplicate"
    NOT_THERE = "not-there"
    MISSING = "missing"


@dataclass(frozen=True)
class Planted:
    kind: Plant
    marks: list[Mark]
    place: Mark  # where a mistake remains if the reviewer misses it


def plant_mistake(
    right: Sequence[Mark], shown: Sequence[Mark], labels: Sequence[str], random: Random
) -> Planted | None:
    """Spoils one of the shown marks that is right. `labels` are those that it may be mistaken for."""
    matches = [match for match in match_marks(right, shown) if match.conflict is None]
    sound = [match.other for match in matches if match.other is not None and is_plain_to_see(shown[match.other])]
    for kind in random.sample(list(Plant), len(Plant)):
        for index in random.sample(sound, min(len(sound), TRIES)):
            planted = _plant(kind, list(shown), index, right, labels, random)
            # In a crowd, a spoilt mark can happen to be right for another object.
            if planted and _faults(right, planted.marks) > _faults(right, shown):
                return planted
    return None


def plant_in_crop(mark: Mark, label: str | None, right: Sequence[Mark], random: Random) -> tuple[Plant, Mark] | None:
    """Spoils a right mark that is to be shown alone, under this label. A crop cannot show the other kinds."""
    if mark.label != label:
        return Plant.WRONG_LABEL, mark.changed(label=label)
    planted = _plant(random.choice([Plant.LOOSE, Plant.NOT_THERE]), [mark], 0, right, [], random)
    return (planted.kind, next(one for one in planted.marks if one is not mark)) if planted else None


def is_plain_to_see(mark: Mark) -> bool:
    return mark.bounds is not None and (not mark.kind.has_area or geometry.area(mark.bounds) >= MIN_AREA)


def decimals_of(numbers: Collection[float], at_least: int) -> int:
    """The decimals that they were rounded to, or all that a float has."""
    return next((digits for digits in range(at_least, 9) if all(round(n, digits) == n for n in numbers)), 17)


def rounded_like(mark: Mark, other: Mark) -> Mark:
    """The mark with as few decimals as the other has, since longer numbers would give a planted one away."""
    digits = decimals_of([number for point in other.vertices for number in point], at_least=3)
    rounded = mark.kind.through(mark, [(round(x, digits), round(y, digits)) for x, y in mark.vertices])
    if not rounded.keypoints:
        return rounded
    digits = decimals_of([number for one in other.keypoints for number in one.at or ()], at_least=3)
    places = [one.at and tuple(round(number, digits) for number in one.at) for one in rounded.keypoints]
    return rounded.changed(
        keypoints=[dict(one) | {"at": at} for one, at in zip(rounded.keypoints, places, strict=True)]
    )


def _plant(
    kind: Plant, marks: list[Mark], index: int, right: Sequence[Mark], labels: Sequence[str], random: Random
) -> Planted | None:
    mark = marks[index]
    before, after = marks[:index], marks[index + 1 :]
    # An inventory's objects are numbered and described, so any other change would show in the details.
    if mark.strap and kind != Plant.LOOSE:
        return None
    if kind == Plant.MISSING:
        return Planted(kind, before + after, mark)
    if kind == Plant.WRONG_LABEL:
        others = [label for label in labels if label != mark.label]
        if not (mark.label and others):
            return None
        return Planted(kind, [*before, mark.changed(label=random.choice(others)), *after], mark)
    if mark.mask:
        return None
    if kind == Plant.NOT_THERE:
        stray = next((one for one in _elsewhere(mark, random) if _is_clear_of(one, [*right, *marks])), None)
        return Planted(kind, _with(marks, stray, random), stray) if stray else None
    low, high = LOOSE if kind == Plant.LOOSE else DUPLICATE
    moved = next((one for one in _nearby(mark, 1 - low, random) if low <= overlap(mark, one) <= high), None)
    if moved is None or len(mark.vertices) == 1:
        return None
    if kind == Plant.LOOSE:
        return Planted(kind, [*before, follow_fix(mark, moved), *after], mark)
    return Planted(kind, _with(marks, moved, random), moved)


def _faults(right: Sequence[Mark], marks: Sequence[Mark]) -> int:
    return sum(match.conflict is not None for match in match_marks(right, marks))


def _is_clear_of(stray: Mark, marks: Sequence[Mark]) -> bool:
    assert stray.bounds
    same_label = [mark.bounds for mark in marks if mark.bounds and mark.label == stray.label]
    touches = any(geometry.overlap(stray.bounds, bounds) for bounds in same_label)
    return not touches and all(overlap(stray, mark) < TOUCHES for mark in marks)


def _with(marks: list[Mark], new: Mark, random: Random) -> list[Mark]:
    at = random.randint(0, len(marks))
    return [*marks[:at], new, *marks[at:]]


def _nearby(mark: Mark, reach: float, random: Random) -> Iterator[Mark]:
    assert mark.bounds
    x0, y0, x1, y1 = mark.bounds
    for _ in range(TRIES):
        dx, dy = (random.uniform(-reach, reach) * side / 2 for side in (x1 - x0, y1 - y0))
        yield _moved(mark, dx, dy, lambda: random.uniform(1 - reach / 2, 1 + reach))


def _elsewhere(mark: Mark, random: Random) -> Iterator[Mark]:
    assert mark.bounds
    x0, y0, x1, y1 = mark.bounds
    for _ in range(TRIES):
        yield _moved(mark, random.uniform(-x0, 1 - x1), random.uniform(-y0, 1 - y1), lambda: random.uniform(0.7, 1))


def _moved(mark: Mark, dx: float, dy: float, stretch: Callable[[], float]) -> Mark:
    assert mark.bounds
    (cx, cy), sx, sy = geometry.centre(mark.bounds), stretch(), stretch()
    moved = [(cx + dx + (x - cx) * sx, cy + dy + (y - cy) * sy) for x, y in mark.vertices]
    return rounded_like(
        mark.kind.through(mark, [(min(1.0, max(0.0, x)), min(1.0, max(0.0, y))) for x, y in moved]), mark
    )
