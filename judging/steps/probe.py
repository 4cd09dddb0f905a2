"""Tests a route with one small real call."""

from PIL import Image

from judging.geometry import Size
from judging.marks import Mark
from judging.masks import edit_mask
from judging.routes.dialects import record
from judging.routes.model import Model, back_end
from judging.steps.own_judges import Context, run_own_judge
from judging.steps.repair import repair

SIZE = Size(256, 192)
SQUARE = (0.25, 0.25, 0.625, 0.75)


def probe(model: Model, take: int = 1) -> str:
    """Returns what happened, or raises as a real call would. A new `take` gets past the cache."""
    route, picture = model.route, Image.new("RGB", SIZE, "lightgray")
    picture.paste("red", (64, 48, 160, 144))
    if route.does("talk"):
        schema = record(colour={"type": "string"})
        colour = model.ask("What colour is the square?", [picture], schema, lambda reply: reply["colour"], take)
        return f"it answered in valid JSON, and calls a red square “{colour:.60}”"
    if route.does("edit"):
        repair(model, picture, edit_mask([Mark(shape="box", box=SQUARE)], SIZE), "Remove the square.", take)
        return "it returned an edited picture"
    if route.does("segment"):
        segmenter = back_end(route)
        mask = segmenter.segment(route, segmenter.embed(route, picture), SIZE, SQUARE)
        return f"it found {mask.sum():,} pixels of a square of 9,216"
    if route.does("annotate"):
        back_end(route).detect(route, picture, route.min_score, ["square"] if route.kind == "open-detector" else [])
    elif route.kind == "python":
        run_own_judge(route, Context("probe.png", picture))
    return "it loaded and ran"
