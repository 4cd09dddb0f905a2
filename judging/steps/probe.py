"""Tests a route with small real calls."""

import math
from collections.abc import Callable, Iterator

from PIL import Image

from judging.geometry import Size
from judging.marks import Mark
from judging.masks import edit_mask
from judging.routes.calls import CallFailed, Outcome
from judging.routes.dialects import record
from judging.routes.model import Model, back_end
from judging.steps.annotate import annotate
from judging.steps.inventory import take_inventory
from judging.steps.own_judges import Context, run_own_judge
from judging.steps.repair import repair
from judging.steps.review_image import review_image
from judging.steps.review_marks import review_marks

SIZE = Size(256, 192)
SQUARE = (0.25, 0.25, 0.625, 0.75)


def probe(model: Model, take: int = 1) -> str:
    """Returns what happened, or raises as a real call would. A new `take` gets past the cache."""
    route, picture = model.route, Image.new("RGB", SIZE, "lightgray")
    picture.paste("red", (64, 48, 160, 144))
    if route.does("talk"):
        schema = record(colour={"type": "string"})
        colour = model.ask("What colour is the square?", [picture], schema, lambda reply: reply["colour"], take)
        said = f"it answered in valid JSON, and calls a red square “{colour:.60}”"
        return said if route.is_local else "; ".join([said, *_try_schemas(model, picture, take)])
    if route.does("edit"):
        repair(model, picture, edit_mask([Mark(shape="box", box=SQUARE)], SIZE), "Remove the square.", take)
        return "it returned an edited picture"
    if route.does("segment"):
        segmenter = back_end(route)
        mask = segmenter.segment(route, segmenter.embed(route, picture), SIZE, SQUARE)
        return f"it found {mask.sum():,} pixels of a square of 9,216"
    if route.does("embed"):
        seen, colours = back_end(route).embed_pictures(route, [picture])[0], ("red", "green", "blue")
        best = max(colours, key=lambda colour: float(seen @ back_end(route).embed_words(route, f"a {colour} square")))
        return f"it calls a red square “a {best} square”"
    if route.does("annotate"):
        back_end(route).detect(route, picture, route.min_score, ["square"] if route.kind == "open-detector" else [])
    elif route.kind == "python":
        run_own_judge(route, Context("probe.png", picture))
    return "it loaded and ran"


def _try_schemas(model: Model, picture: Image.Image, take: int) -> Iterator[str]:
    """Sends the schemas of real work, which a service may refuse though it took a small one. A poor reply is noted."""
    square, again = Mark(shape="box", box=SQUARE, label="square"), f"This is test {take}."
    steps: dict[str, Callable[[], object]] = {
        "marks": lambda: annotate(model, [picture], "Mark the square.", take=take),
        "a verdict on marks": lambda: review_marks(model, picture, [square], guidelines=again),
        "a verdict on a picture": lambda: review_image(
            model, [picture], criteria=["It shows a square."], question=f"{again} Is it usable?"
        ),
        "a STRAP inventory": lambda: take_inventory(model, picture, take=take),
    }
    for what, step in steps.items():
        try:
            step()
            yield f"it gave {what}"
        except CallFailed as failure:
            if failure.outcome in (Outcome.ERROR, Outcome.SCHEMA_REFUSED):
                raise CallFailed(failure.outcome, f"when asked for {what}: {failure}") from None
            yield f"it did NOT give {what} ({failure.outcome})"
    if (size := model.refused_size()) < math.inf:
        yield f"its service refuses {'large ' * bool(size)}schemas, so those go in the prompt"
