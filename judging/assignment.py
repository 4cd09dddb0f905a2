from typing import Any


def best_pairs(table: Any, *, maximise: bool = False) -> list[tuple[int, int]]:
    """The rows and columns to pair, each at most once, for the least total or the greatest."""
    from scipy.optimize import linear_sum_assignment  # it would add a third to the start of every command

    rows, columns = linear_sum_assignment(table, maximize=maximise)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))
