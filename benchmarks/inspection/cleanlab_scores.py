"""cleanlab's score for each image. It runs in cleanlab's own venv, with JSON on its standard input and output."""

import json
import sys

import cleanlab
import numpy as np
from cleanlab.object_detection.rank import get_label_quality_scores

task = json.load(sys.stdin)
labels = [
    {"bboxes": np.array(one["boxes"], np.float32).reshape(-1, 4), "labels": np.array(one["labels"], int)}
    for one in task["images"]
]
predictions = []
for one in task["images"]:
    found, by_label = np.array(one["found"], np.float32).reshape(-1, 6), np.empty(task["labels"], object)
    for label in range(task["labels"]):
        by_label[label] = found[found[:, 5] == label, :5]
    predictions.append(by_label)
scores = get_label_quality_scores(labels, predictions, verbose=False)
json.dump({"version": cleanlab.__version__, "scores": scores.tolist()}, sys.stdout)
