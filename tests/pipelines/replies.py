"""Plans, and what a scripted model replies to them."""

BY_CRITERIA = {"route": "openai", "criteria": ["It shows ${{ image.stem }}.", "No text."]}
REPAIR = {"action": "repair", "route": "openai-edit"}


def cell_box(label, cells=("B3", "D6"), **fields):
    return {"label": label, "shape": "box", "cells": cells, "tag": "", **fields}


def review(passed, verdict=None):
    marks = [] if passed else [cell_box("a logo")]
    verdict = verdict or ("accept" if passed else "reject")
    return {"marks": marks, "criteria": {"c1": True, "c2": passed}, "reason": "as marked", "verdict": verdict}
