"""What a detector learns from, whether that is enough, and which of it is held out to score it."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from PIL import Image

from judging.errors import Refused
from judging.geometry import Box, Size

FEWEST_IMAGES = 4
FEWEST_OBJECTS = 5  # of a label
MOST_LABELS = 300
MOST_HELD_OUT = 60
SPARE_FROM = 200  # with fewer images than this, a model learns from the held-out ones too, once it is scored
NAMED_LABELS = 8  # in one message


@dataclass(frozen=True)
class Example:
    """An image that was looked at as a whole, so that whatever has no box is background."""

    size: Size
    load: Callable[[], Image.Image]  # upright RGB; called when it is needed, so that few are in memory at once
    labels: Sequence[str]
    boxes: Sequence[Box]
    crowds: Sequence[Box] = ()  # areas that teach nothing, since their objects have no boxes of their own


def count_labels(examples: Iterable[Example]) -> Counter[str]:
    return Counter(label for one in examples for label in one.labels)


def more_needed(counts: Counter[str], labels: Iterable[str] = ()) -> str:
    """In words, how many more of each label it takes to learn it. `labels` may name some that have no example yet."""
    short = [name for name in dict.fromkeys([*counts, *labels]) if counts[name] < FEWEST_OBJECTS]
    named = [f"{FEWEST_OBJECTS - counts[name]} more of “{name}”" for name in short[:NAMED_LABELS]]
    return ", ".join(named + [f"and more of {len(short) - NAMED_LABELS} other labels"] * (len(short) > NAMED_LABELS))


def require_enough(examples: Sequence[Example], labels: Iterable[str] = ()) -> None:
    """One label with enough examples will do. Rarer ones are learned as well as they can be."""
    counts, images = count_labels(examples), FEWEST_IMAGES - sum(1 for one in examples if one.labels)
    if len(counts) > MOST_LABELS:
        raise Refused(f"A model learns at most {MOST_LABELS} labels, and this project has {len(counts):,} in use.")
    if images > 0 or max(counts.values()) < FEWEST_OBJECTS:
        needs = [more_needed(counts, labels) or ("" if counts else f"{FEWEST_OBJECTS} objects of one label")]
        if images > 0:
            needs.append(f"{images} more image{'s' * (images > 1)} with something on {'them' if images > 1 else 'it'}")
        raise Refused(
            f"There are too few examples to train on. It needs {', and '.join(filter(None, needs))}. "
            "An image counts once it is reviewed as a whole."
        )


def hold_out(examples: Sequence[Example], preferred: Collection[int] = (), seed: int = 0) -> set[int]:
    """The places of a quarter of the examples, `preferred` ones first. Each label keeps half of its objects."""
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    spare = Counter({label: count // 2 for label, count in count_labels(examples).items()})
    wanted, held = min(MOST_HELD_OUT, max(1, len(examples) // 4)), set[int]()
    for place in sorted(order, key=lambda place: place not in preferred):
        if len(held) < wanted and (own := Counter(examples[place].labels)) <= spare:
            spare -= own
            held.add(place)
    if not any(examples[place].labels for place in held):  # every image has a label of its own
        held.add(next(place for place in order if examples[place].labels))
    return held
