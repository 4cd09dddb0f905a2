"""How often a certificate's bound is broken, in seeded simulations whose truth is known.

    python -m benchmarks.validity [--runs N]

Each run makes a set of marks, ranks it, and audits it as the product does. The lead looks after every round, and a
run counts as broken if any of those looks would have issued a false certificate: no stopping rule does worse.
Exits non-zero if a case is broken more often than the confidence allows.
"""

import argparse
import sys

import numpy as np
from scipy.special import expit
from scipy.stats import binomtest

from judging.certify.simulation import simulate

MARKS, BUDGET, ERROR, CONFIDENCE = 4000, 600, 0.05, 0.95
JUST_OVER = 0.052  # the hardest error to tell from a bearable one


def _exactly(rate, chance):
    return chance.permutation(MARKS) < rate * MARKS


def useless_judge(chance):
    """The ranking is sure of itself and unrelated to the truth, and the set is just over the bound."""
    return _exactly(JUST_OVER, chance), np.linspace(0.001, 0.06, MARKS), None


def every_slice_just_over(chance):
    """Errors are evenly spaced, so that every certificate that could be issued is false."""
    return np.diff(np.ceil(np.arange(MARKS + 1) * JUST_OVER)) > 0, np.linspace(0.001, 0.06, MARKS), None


def clustered_by_image(chance):
    """An image's 20 marks are all right or all wrong, and lie together in the ranking."""
    doubts = np.linspace(0.005, 0.12, MARKS // 20)
    return (chance.random(len(doubts)) < doubts).repeat(20), doubts.repeat(20), None


def wrong_ones_skipped(chance):
    """Auditors skip four in five of the wrong marks."""
    is_wrong = _exactly(JUST_OVER, chance)
    return is_wrong, np.linspace(0.001, 0.06, MARKS), is_wrong & (chance.random(MARKS) < 0.8)


def good_judge(chance):
    """The ranking's chances are true."""
    doubts = expit(np.linspace(-6, 0, MARKS))
    return chance.random(MARKS) < doubts, doubts, None


CASES = (useless_judge, every_slice_just_over, clustered_by_image, wrong_ones_skipped, good_judge)


def run(case, runs, confidence=CONFIDENCE, budget=BUDGET):
    """How many runs could have issued a certificate, and how many a false one."""
    issued = broken = 0
    for seed in range(runs):
        chance = np.random.default_rng([CASES.index(case), seed])
        is_wrong, doubts, skips = case(chance)
        looks = list(simulate(is_wrong, doubts, chance, error=ERROR, confidence=confidence, budget=budget, skips=skips))
        issued += any(look.decided for look in looks)
        broken += any(look.wrong > ERROR * look.decided for look in looks)
    return issued, broken


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=250, help="of each case")
    runs, worst = parser.parse_args().runs, 0
    print(f"{MARKS:,} marks, up to {BUDGET} audits, {ERROR:.0%} error, {CONFIDENCE:.0%} confidence, {runs:,} runs each")
    for case in CASES:
        issued, broken = run(case, runs)
        high = binomtest(broken, runs).proportion_ci().high
        print(f"{case.__name__}: certified in {issued}, broken in {broken} (at most {high:.1%})", flush=True)
        worst = max(worst, broken / runs)
    sys.exit(worst > 1 - CONFIDENCE)


if __name__ == "__main__":
    main()
