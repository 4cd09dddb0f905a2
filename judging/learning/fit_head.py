"""Fits a detector's head to views that the backbone has already described."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torchvision import ops

from judging.learning.views import IGNORED, Views

LEARNING_RATE = 4e-3
DROPPED = 0.2  # the share of the backbone's features that each view is shown without


def fit_head(head: Any, views: Views, rows: Any, steps: int, batch: int, report: Callable[[float], None]) -> None:
    """On the given rows of the views, going on from the weights that it has."""
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    is_object = views.labels[rows] >= 0
    mass = torch.bincount(views.labels[rows][is_object], views.weights[rows][is_object], head.name.out_channels)
    # Added to the logits while training only, so that a rare label is not predicted any less for being rare.
    prior, usual = 0.5 * (mass + 1).log(), batch * mass.sum().clamp(min=1) / len(rows)
    order = torch.cat([rows[torch.randperm(len(rows))] for _ in range(steps * batch // len(rows) + 1)])
    head.train()
    for step in range(steps):
        chosen = order[step * batch : (step + 1) * batch]
        cells, pixels = (column[chosen].permute(0, 3, 1, 2).float() for column in (views.cells, views.pixels))
        logits, boxes, names = head(functional.dropout2d(cells, DROPPED, inplace=True), pixels)
        loss = _loss(logits, boxes, names + prior, views.labels[chosen], views.boxes[chosen], views.weights[chosen])
        optimiser.zero_grad()
        (loss / usual).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 5)
        optimiser.step()
        schedule.step()
        report((step + 1) / steps)
    head.eval()


def _loss(logits: Any, boxes: Any, names: Any, labels: Any, true_boxes: Any, weights: Any) -> Any:
    """A place's score is taught to be its box's overlap with the truth, so that the best box of an object wins."""
    on = labels >= 0
    misfit = ops.generalized_box_iou_loss(boxes[on], true_boxes[on])
    wanted = torch.zeros_like(logits).masked_scatter(on, (1 - misfit.detach()).clamp(min=0))
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    emphasis = torch.where(on, weights, 0.5 * logits.sigmoid() ** 2 * (labels != IGNORED))
    naming = functional.cross_entropy(names[on], labels[on], reduction="none", label_smoothing=0.05)
    return (surprise * emphasis).sum() + (weights[on] * (2 * misfit + naming)).sum()
