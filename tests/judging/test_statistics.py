import numpy as np
import pytest
from scipy.stats import binomtest

from judging.agreement import krippendorff_alpha
from judging.shares import share_of


# The worked examples A, B and C of Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
@pytest.mark.parametrize(
    ("observers", "published"),
    [
        (["0100000010", "1110010000"], 0.095),
        (["aabbdcccedda", "babbbccceddd"], 0.692),
        (["123321412...", "1233224125.3", ".3332342251.", "12332441251."], 0.743),
    ],
)
def test_alpha_matches_the_published_examples(observers, published):
    units = [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert round(krippendorff_alpha([units]).value, 3) == published
    alpha = krippendorff_alpha([[unit] for unit in units])
    assert alpha.low < round(alpha.value, 3) == published <= alpha.high


def test_alpha_is_undefined_when_everyone_says_the_same_of_everything():
    assert krippendorff_alpha([[["accept", "accept"]], [["reject"]]]) is None


@pytest.mark.parametrize("hits", [0, 1, 17, 20])
def test_independent_outcomes_get_the_exact_binomial_interval(hits):
    share = share_of([(1, 1)] * hits + [(0, 1)] * (20 - hits))
    assert (share.low, share.high) == pytest.approx(binomtest(hits, 20).proportion_ci())


def test_the_interval_keeps_its_confidence_when_errors_cluster_by_image():
    random, covered, naive = np.random.default_rng(0), 0, 0
    for _ in range(600):
        totals = random.integers(1, 20, 40)
        hits = random.binomial(totals, random.beta(1.6, 0.4, 40))  # right 80% of the time
        share, as_if_independent = (
            share_of(zip(hits, totals, strict=True)),
            share_of([(1, 1)] * hits.sum() + [(0, 1)] * (totals - hits).sum()),
        )
        covered += share.low <= 0.8 <= share.high
        naive += as_if_independent.low <= 0.8 <= as_if_independent.high
    assert covered / 600 >= 0.93
    assert naive / 600 < 0.8
