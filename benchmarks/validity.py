"""How often a certificate's bound is broken, in seeded simulations whose truth is known.

    python -m benchmarks.validity [--runs N] [--confidence SHARE]

Each run makes a set of marks or of whole images, ranks it, and audits it as the product does. The lead looks after
every round, and a run counts as broken if any look would have issued a false certificate: no stopping rule does worse.
Exits non-zero if a case is broken more often than the confidence allows.
"""

import argparse
import functools
import sys

import numpy as np
from scipy.special import expit, logit
from scipy.stats import binomtest

from judging.certify.ranking import Ranking
from judging.certify.simulation import simulate
from judging.certify.whole_images import ImageFacts, doubts_of_images

MARKS, BUDGET, ERROR, CONFIDENCE = 20_000, 600, 0.05, 0.95
JUST_OVER = 0.0502  # the hardest error to tell from a bearable one
HOPEFUL = np.linspace(0.001, 0.06, MARKS)


def _exactly(rate, chance):
    return chance.permutation(MARKS) < rate * MARKS


def _evenly(errors):
    """Wrong marks placed so that the first n hold `errors[n]` of them, rounded up."""
    return np.diff(np.ceil(errors)) > 0


def useless_judge(chance):
    """The ranking is sure of itself and unrelated to the truth, and the set is just over the bound."""
    return {"is_wrong": _exactly(JUST_OVER, chance), "doubts": HOPEFUL}


def every_slice_just_over(chance):
    """Errors are evenly spaced, so that every certificate that could be issued is false."""
    return {"is_wrong": _evenly(np.arange(MARKS + 1) * JUST_OVER), "doubts": HOPEFUL}


def just_over_after_clean_rungs(chance):
    """The top third is faultless, so the ladder is climbed. Every slice from 36% on is just over."""
    counts = np.arange(MARKS + 1)
    return {"is_wrong": _evenly(np.minimum(counts * JUST_OVER, (counts - MARKS // 3).clip(0))), "doubts": HOPEFUL}


def one_ladder_on_the_whole_set(chance):
    """The forecast is so good that all the ladders' risk goes to the whole set."""
    return every_slice_just_over(chance) | {"doubts": np.full(MARKS, 1e-4)}


def asks_again_and_again(chance):
    """The tests are planned for 50 audits, and the lead goes on long past that."""
    return every_slice_just_over(chance) | {"planned": 50}


def right_ones_reviewed(chance):
    """People decide a fifth of the right marks after the freeze, which takes the rest just over the bound."""
    is_wrong = _evenly(np.arange(MARKS + 1) * 0.041)
    return {"is_wrong": is_wrong, "doubts": HOPEFUL, "reviewed": ~is_wrong & _exactly(0.2, chance)}


def clustered_by_image(chance):
    """An image's 20 marks are all right or all wrong, and lie together in the ranking."""
    doubts = np.linspace(0.005, 0.12, MARKS // 20)
    return {"is_wrong": (chance.random(len(doubts)) < doubts).repeat(20), "doubts": doubts.repeat(20)}


def wrong_ones_skipped(chance):
    """Auditors skip four in five of the wrong marks."""
    case = useless_judge(chance)
    return case | {"skips": case["is_wrong"] & (chance.random(MARKS) < 0.8)}


def good_judge(chance):
    """The ranking's chances are true."""
    doubts = expit(np.linspace(-6, 0, MARKS))
    return {"is_wrong": chance.random(MARKS) < doubts, "doubts": doubts}


@functools.cache
def _ranked_images():
    """The scores of the three marks of each of 5,000 images, and their doubts, in ranked order."""
    scores = np.random.default_rng(0).uniform(0.7, 1, (MARKS // 4, 3))
    facts = [ImageFacts([{"score": odds, "has score": 1} for odds in row], [0.1]) for row in logit(scores)]
    doubts = np.array(doubts_of_images(facts, Ranking(), corrections=0))
    return scores[doubts.argsort()], np.sort(doubts)


def whole_images_with_unseen_misses(chance):
    """Every mark is right, but just over 5% of the images lack an object, of which the ranking sees no sign."""
    _, doubts = _ranked_images()
    return {"is_wrong": _evenly(np.arange(len(doubts) + 1) * JUST_OVER), "doubts": doubts, "is_guess": True}


def whole_images_with_weak_marks(chance):
    """Weak marks are wrong now and then, and one image in a hundred lacks an object."""
    scores, doubts = _ranked_images()
    is_wrong = (chance.random(scores.shape) < 5 * (1 - scores) ** 4).any(axis=1) | (chance.random(len(doubts)) < 0.01)
    return {"is_wrong": is_wrong, "doubts": doubts, "is_guess": True}


# In these, a certificate that took too much risk would often be false.
HARD = every_slice_just_over, one_ladder_on_the_whole_set
SOUND = good_judge, whole_images_with_weak_marks  # and these should usually be certified
OTHERS = useless_judge, just_over_after_clean_rungs, asks_again_and_again, right_ones_reviewed, wrong_ones_skipped
CASES = (*HARD, *OTHERS, clustered_by_image, whole_images_with_unseen_misses, *SOUND)


def run(case, runs, confidence=CONFIDENCE, budget=BUDGET):
    """How many runs could have issued a certificate, and how many a false one."""
    issued = broken = 0
    for seed in range(runs):
        chance = np.random.default_rng([CASES.index(case), seed])
        looks = list(simulate(**case(chance), chance=chance, error=ERROR, confidence=confidence, budget=budget))
        issued += any(look.decided for look in looks)
        broken += any(look.wrong > ERROR * look.decided for look in looks)
    return issued, broken


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=250, help="of each case")
    parser.add_argument("--confidence", type=float, default=CONFIDENCE)
    arguments, worst = parser.parse_args(), 0
    runs, confidence = arguments.runs, arguments.confidence
    print(f"{MARKS:,} marks, up to {BUDGET} audits, {ERROR:.0%} error, {confidence:.0%} confidence, {runs:,} runs each")
    for case in CASES:
        issued, broken = run(case, runs, confidence)
        high = binomtest(broken, runs).proportion_ci().high
        print(f"{case.__name__}: certified in {issued}, broken in {broken} (at most {high:.1%})", flush=True)
        worst = max(worst, broken / runs)
    sys.exit(worst > 1 - confidence)


if __name__ == "__main__":
    main()
