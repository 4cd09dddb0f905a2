"""Prompts come from versioned bundles, in three layers: the scene, the task and the form of the output.

A bundle's text never changes once it is released. New wording goes in a file with the next version.
"""

import functools
import json
from collections.abc import Mapping
from importlib.resources import files
from random import Random
from typing import Any


@functools.cache
def load_bundle(name: str) -> dict[str, Any]:
    return dict(json.loads((files(__package__) / "prompts" / f"{name}.json").read_bytes()))


def write_prompts(name: str, query: str, slots: Mapping[str, str], seed: int) -> tuple[dict[str, str], dict[str, Any]]:
    """The prompt for each output mode, and the record of how it was chosen."""
    bundle, random = load_bundle(name), Random(f"{name} {seed}")
    layers = {"scene": bundle["scene"], "task": bundle["task"][query], "output": bundle["output"]}
    chosen = {layer: random.randrange(len(variants)) for layer, variants in layers.items()}
    scene, task, output = (layers[layer][index] for layer, index in chosen.items())
    prompts = {mode: "\n".join([f"{scene} {task}", *lines]).format_map(slots) for mode, lines in output.items()}
    return prompts, {"bundle_id": name, "layers": chosen, "slots": dict(slots)}
