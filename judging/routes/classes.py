"""What the detectors with a fixed list of classes share."""

from collections.abc import Collection

from judging.errors import RouteUnavailable
from judging.routes.config import Route


def chosen_labels(route: Route, labels: Collection[str], known: set[str]) -> set[str]:
    """Those that a prompt asks for, or else all, in lower case."""
    wanted = {label.casefold() for label in labels} or known
    if unknown := wanted - known:
        raise RouteUnavailable(
            f"{route.name} does not know “{min(unknown)}”; an open-vocabulary route such as owl takes any words. "
            f"It knows: {', '.join(sorted(known))}."
        )
    return wanted
