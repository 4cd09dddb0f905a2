"""Fits the classifier of close-ups.

Two ridge regressions name a close-up: one from its overall look, and one from the details that it shows. Which to
trust depends on the data, so they are weighed by how each does on images that were left out of it.
"""

from typing import Any

import torch
from torch.nn import functional

from judging.learning.detector import DETAILS

MOST_CANDIDATES = 8000
FOLDS = 4
RIDGE = 0.05
USUAL_TRUST = 3.0  # in each regression, where the images left out say little


def fit_second_look(look: Any, vectors: Any, cells: Any, labels: Any, examples: Any) -> None:
    """Each argument has a row for a close-up: its overall vector, its cells, its label and its example's number."""
    count = look.name.out_features
    look.usual_cell.copy_(cells.mean((0, 1)))
    picked = torch.randperm(cells.shape[0] * cells.shape[1], device=cells.device)[:MOST_CANDIDATES]
    sources = picked // cells.shape[1]
    candidates = functional.normalize(cells.flatten(0, 1)[picked] - look.usual_cell)
    shown = look.showing(cells, candidates)

    def fitted(rows: Any) -> tuple[Any, list[tuple[Any, Any]]]:
        details = _telling(shown[rows], labels[rows], count, rows[sources])
        return details, [_ridge(inputs[rows], labels[rows], count) for inputs in (vectors, shown[:, details])]

    folds, answers, truths = examples.unique(return_inverse=True)[1] % FOLDS, [], []
    for fold in range(FOLDS):
        is_left_out = (folds == fold) & torch.isin(labels, labels[folds != fold])
        if is_left_out.any():
            details, fits = fitted(folds != fold)
            inputs = vectors[is_left_out], shown[is_left_out][:, details]
            answers.append(torch.stack([x @ weight + bias for x, (weight, bias) in zip(inputs, fits, strict=True)], 2))
            truths.append(labels[is_left_out])
    trust = _trust(torch.cat(answers), torch.cat(truths)) if answers else [USUAL_TRUST] * 2
    details, fits = fitted(folds >= 0)
    look.details.copy_(candidates[details])
    look.name.weight.data = torch.cat(
        [share * weight for share, (weight, _) in zip(trust, fits, strict=True)]
    ).T.contiguous()
    look.name.bias.data = sum(share * bias for share, (_, bias) in zip(trust, fits, strict=True))


def _telling(shown: Any, labels: Any, count: int, is_allowed: Any) -> Any:
    """For each label, the candidates that its close-ups show more than those of any other label do."""
    members = functional.one_hot(labels, count).float()
    means = members.T @ shown / members.sum(0).clamp(min=1)[:, None]
    spread = (shown - means[labels]).std(0, correction=0)
    best, second = means.topk(2, 0).values
    lead = (means - torch.where(means == best, second, best)) / (spread + spread.median() / 2 + 1e-6)
    return lead.masked_fill(~is_allowed, -torch.inf).topk(DETAILS, 1).indices.flatten()


def _ridge(inputs: Any, labels: Any, count: int) -> tuple[Any, Any]:
    """Weights and biases, with every label counting the same."""
    mean, spread = inputs.mean(0), inputs.std(0, correction=0)
    spread = spread + spread.median() + 1e-6
    scaled, sizes = (inputs - mean) / spread, torch.bincount(labels, minlength=count).float()
    likeness = scaled @ scaled.T + 1
    slack = RIDGE * likeness.diag().mean() * sizes[labels] / sizes[sizes > 0].mean()
    shares = torch.linalg.solve(likeness + slack.diag(), functional.one_hot(labels, count) - 1 / count)
    weight = scaled.T @ shares / spread[:, None]
    return weight, shares.sum(0) - mean @ weight


def _trust(answers: Any, labels: Any) -> list[float]:
    """The factors for the two regressions that make the true labels likeliest."""
    options = torch.cartesian_prod(*[torch.tensor([0, 1, 2, 3, 4, 6, 8, 11.0])] * 2).to(answers.device)
    balance = 1 / torch.bincount(labels, minlength=answers.shape[1]).clamp(min=1)
    losses = torch.stack([functional.cross_entropy(answers @ option, labels, balance) for option in options])
    return list(options[(losses + 5e-4 * (options - USUAL_TRUST).square().sum(1)).argmin()].tolist())
