"""Plants mistakes in labelled sets, and counts those in a list of suspects a tenth as long as the set has objects.

    python -m benchmarks.inspection.planted FOLDER boards --cache DIR [--cleanlab VENV/bin/python]

A folder has COCO's `instances.json` and `images/`. `boards` is generated: small defects on a pattern of lines.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import average_precision_score

from benchmarks.inspection import cache
from benchmarks.inspection.plant import found_by_kind, plant
from benchmarks.learning.sets import read_set
from judging.inspection.detect_unseen import detect_unseen
from judging.inspection.find_suspects import find_suspects, learnable_labels
from judging.inspection.suspects import Seen, as_boxes, ious


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--images", type=int, help="only the first so many")
    parser.add_argument("--cache", type=Path, required=True, help="keeps the backbone's work between seeds and runs")
    parser.add_argument("--again", action="store_true", help="take the detections that the last run left in the cache")
    parser.add_argument("--cleanlab", metavar="PYTHON", help="of a venv with cleanlab and matplotlib")
    options = parser.parse_args()
    cache.keep_maps_in(options.cache / "maps")
    for name in options.sets:
        examples = list(read_set(name).values())[: options.images]
        for seed in options.seeds:
            print(
                json.dumps({"set": Path(name).name, "seed": seed, **measure(name, examples, seed, options)}), flush=True
            )


def measure(name, originals, seed, options):
    examples, planted = plant(originals, seed)
    groups = np.arange(len(examples))
    labels, kept = learnable_labels(examples, groups), options.cache / f"{Path(name).name}-{len(examples)}-{seed}.npz"
    if options.again and kept.exists():
        parts = list(np.load(kept).values())
        seen = [Seen(*parts[start : start + 3]) for start in range(0, len(parts), 3)]
    else:
        seen = detect_unseen(examples, labels, groups, lambda share, doing: None, seed)
        np.savez(kept, *(part for one in seen for part in vars(one).values()))
    vectors = np.array([row for one in examples for row in cache.vectors_of(one, options.cache / "close-ups")])
    suspects = find_suspects(examples, groups, seen, vectors)
    result = found_by_kind(planted, suspects[: sum(len(one.boxes) for one in originals) // 10])
    is_spoilt = np.isin(groups, [one.image for one in planted])
    ranked = {
        "ours": by_image(suspects, len(examples)),
        "ours, detections only": by_image(find_suspects(examples, groups, seen), len(examples)),
    }
    if options.cleanlab:
        ranked |= cleanlab(options.cleanlab, examples, labels, seen)
    precisions = {who: round(average_precision_score(is_spoilt, scores), 3) for who, scores in ranked.items()}
    return result | {"AP by image": precisions | {"chance": round(is_spoilt.mean(), 3)}}


def by_image(suspects, count):
    """Rises with the chance that one or more of an image's suspects are real."""
    return np.bincount([one.image for one in suspects], [-np.log1p(1e-9 - one.score) for one in suspects], count)


def cleanlab(python, examples, labels, seen):
    """Its thresholds expect probabilities, which our detector's scores are not. So it is tried on both."""
    raw = [one.sureness * np.sqrt(one.chances.max(1).astype(float)) for one in seen]
    numbers = [[labels.index(label) for label in one.labels] for one in examples]
    are_right = [
        ((ious(own.boxes, as_boxes(one.boxes)) >= 0.5) & np.equal.outer(own.chances.argmax(1), given)).any(1)
        for one, own, given in zip(examples, seen, numbers, strict=True)
    ]
    curve = IsotonicRegression(y_max=0.999, out_of_bounds="clip").fit(np.concatenate(raw), np.concatenate(are_right))
    ranked = {}
    for name, scores in (("raw", raw), ("calibrated", [curve.predict(own) if len(own) else own for own in raw])):
        images = [
            {
                "boxes": (as_boxes(one.boxes) * (one.size * 2)).tolist(),
                "labels": given,
                "found": np.column_stack([own.boxes * (one.size * 2), score, own.chances.argmax(1)]).tolist(),
            }
            for one, own, given, score in zip(examples, seen, numbers, scores, strict=True)
        ]
        task, script = (
            json.dumps({"labels": len(labels), "images": images}),
            Path(__file__).with_name("cleanlab_scores.py"),
        )
        answer = json.loads(subprocess.check_output([python, "-I", script], input=task, text=True))
        ranked[f"cleanlab {answer['version']}, {name}"] = -np.array(answer["scores"])
    return ranked


if __name__ == "__main__":
    main()
