"""How badly an object fits its label, going by the objects that look most like it."""

from collections.abc import Sequence

NEIGHBOURS = 10


def oddness(label: int | None, neighbours: Sequence[tuple[int | None, float]]) -> float:
    """The share of neighbours that have another label, plus how unlike it they are. Each is a label and a likeness."""
    nearest = neighbours[:NEIGHBOURS]
    return sum((other != label) + 1 - likeness for other, likeness in nearest) / len(nearest) if nearest else 0.0
