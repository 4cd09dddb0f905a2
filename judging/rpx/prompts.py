"""How an object's prompt follows from its name and its authored colours."""

import re
from collections.abc import Iterable, Sequence


def normal_colour(colour: str) -> str:
    """Only the whole value is respelt, so "dark gray" stays."""
    plain = " ".join(colour.lower().split())
    return "grey" if plain == "gray" else plain


def primary_colour(colors: Sequence[str]) -> str:
    return normal_colour(colors[0]) if colors else ""


def display_name(name: str) -> str:
    return name.lower().replace("_", " ")


def prompt_text(name: str, colors: Sequence[str]) -> str:
    """Empty for an object with no colour. None is made up for it."""
    colour = primary_colour(colors)
    return f"{colour} {display_name(name)}" if colour else ""


def as_annotate_prompt(prompts: Iterable[str]) -> str:
    """One a line. A detector's prompt is also split at commas and stops, and a colour is free text."""
    return "\n".join(dict.fromkeys(" ".join(re.sub(r"[,;]|\.(?=\s|$)", " ", text).split()) for text in prompts if text))
