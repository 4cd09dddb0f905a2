from pydantic import ValidationError

SHOWN_ERRORS = 3


class Refused(ValueError):
    """Input that cannot be used. The message gives the cause, in words meant for whoever supplied it."""


class RouteUnavailable(Exception):
    """A model cannot be called at all, whatever the image. The message says what to do about it."""


def explain(error: ValidationError, *, show_values: bool = True) -> str:
    """A Pydantic error as one line: `objects[2].salience: Input should be ...`."""
    lines = []
    for detail in error.errors()[:SHOWN_ERRORS]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ")
        if show_values and detail["type"] != "extra_forbidden" and isinstance(detail["input"], str | int | float):
            message += f" (got {detail['input']!r:.60})"
        lines.append(f"{place.lstrip('.')}: {message}" if place else message)
    if error.error_count() > SHOWN_ERRORS:
        lines.append(f"and {error.error_count() - SHOWN_ERRORS} more")
    return "; ".join(lines)
