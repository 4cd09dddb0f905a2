"""Pairs rows with columns, each at most once."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

Round = TypeVar("Round")
Closeness = Mapping[tuple[int, int], float]  # from 0 to 1, for each row and column that may be paired


def best_pairs(table: Any, *, maximise: bool = False) -> list[tuple[int, int]]:
    """The rows and columns to pair, each at most once, for the least total or the greatest."""
    from scipy.optimize import linear_sum_assignment  # it would add a third to the start of every command

    rows, columns = linear_sum_assignment(table, maximize=maximise)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def most_pairs(closeness: Closeness) -> list[tuple[int, int]]:
    """As many pairs as can be made, and among such choices the closest. They come in the order of their rows."""
    in_row, in_column = Counter(row for row, _ in closeness), Counter(column for _, column in closeness)
    contested = {pair: value for pair, value in closeness.items() if in_row[pair[0]] + in_column[pair[1]] > 2}
    pairs = list(closeness.keys() - contested.keys())
    if contested:
        sides = np.array([*contested]).T
        (rows, at_row), (columns, at_column) = (np.unique(side, return_inverse=True) for side in sides)
        worth = np.zeros((len(rows), len(columns)))
        # The constant makes the number of pairs count before their closeness.
        worth[at_row, at_column] = len(rows) + np.array([*contested.values()])
        pairs += [(int(rows[a]), int(columns[b])) for a, b in best_pairs(worth, maximise=True) if worth[a, b]]
    return sorted(pairs)


def pair_in_rounds(rounds: Mapping[Round, Closeness]) -> Iterator[tuple[Round, int, int]]:
    """Each round makes the most pairs of the rows and columns that earlier rounds left."""
    rows, columns = set[int](), set[int]()
    for name, closeness in rounds.items():
        free = {pair: value for pair, value in closeness.items() if pair[0] not in rows and pair[1] not in columns}
        for row, column in most_pairs(free):
            rows.add(row)
            columns.add(column)
            yield name, row, column
