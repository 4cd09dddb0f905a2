from collections import defaultdict
from dataclasses import astuple, dataclass

import numpy as np
import pytest
from scipy.special import comb
from scipy.stats import hypergeom

from benchmarks import validity
from judging.certify import climbing
from judging.certify.bounds import Samples, log_chance
from judging.certify.ladder import Rung, audits_needed, rungs_for
from judging.certify.planning import NO_DRAWS, Outlook
from judging.certify.simulation import simulate
from judging.certify.slices import Draws, Outcome, Terms, weigh

R, W, S, U = Outcome


@dataclass(frozen=True)
class WithRisk(Rung):
    risk: float


def bound(size, drawn, wrong, error=0.1, risk=0.05):
    size, drawn, wrong = np.broadcast_arrays(*map(np.atleast_1d, (size, drawn, wrong)))
    return Samples(size, drawn, wrong, error, risk).most_wrong()


def test_the_likelihood_is_scipys_hypergeometric():
    wrong = np.arange(31)
    assert np.exp(log_chance(90, 12, 30, wrong)) * comb(30, wrong) == pytest.approx(hypergeom.pmf(wrong, 90, 12, 30))


@pytest.mark.parametrize("risk", [0.05, 0.3])
def test_the_exact_chance_of_ever_falling_below_the_truth_is_within_the_risk(risk):
    """Sums over every order of a set of 120, for a lead who looks after each audit."""
    size = 120
    bounds = [bound(size, drawn, np.arange(drawn + 1), risk=risk) for drawn in range(size + 1)]
    failures = []
    for truth in range(0, size + 1, 3):
        alive, failed = {0: 1.0}, 0
        for drawn in range(size):
            after = defaultdict(float)
            for wrong, chance in alive.items():
                after[wrong + 1] += chance * (truth - wrong) / (size - drawn)
                after[wrong] += chance * (size - drawn - truth + wrong) / (size - drawn)
            alive = {wrong: chance for wrong, chance in after.items() if chance and bounds[drawn + 1][wrong] >= truth}
            failed += sum(after.values()) - sum(alive.values())
        failures.append(failed)
    assert risk / 2 < max(failures) <= risk


def test_each_further_wrong_mark_loosens_the_bound():
    for size, drawn in ((100, 99), (100, 30), (50_000, 400)):
        assert (np.diff(bound(size, drawn, np.arange(drawn + 1))) >= 0).all()
    assert (bound(100, 0, 0), bound(100, 100, 7)) == (100, 7)


def test_the_slices_share_the_risk():
    terms = Terms.of(np.linspace(0, 0.5, 50_000), 0.05, 0.95)
    assert (terms.risks.sum(), terms.sizes[-1]) == (pytest.approx(0.05), 50_000)


def test_audits_drawn_from_a_small_slice_are_no_sample_of_a_larger_one():
    draws = Draws(bands=np.array([0, 1, 0, 0]), sources=np.array([0, 1, 1, 0]), outcomes=np.array([R, W, R, R]))
    assert [draws.sample(index).tolist() for index in range(3)] == [[R, R, R], [R, W, R], []]


def test_skipped_and_unanswered_audits_count_as_wrong_where_they_lie_in_the_order():
    terms = Terms(np.array([10_000]), np.array([0.01]), 0.05, 0.95)

    def passes(outcomes):
        return weigh(terms, Draws(*np.zeros((2, len(outcomes)), int), np.array(outcomes))).best is not None

    assert passes([R] * 150 + [U] * 10)
    assert not any(passes([outcome] * 10 + [R] * 150) for outcome in (W, S, U))


def test_the_saving_that_a_lead_is_shown_is_about_what_a_true_forecast_gives():
    doubts, saved = np.linspace(0, 0.15, 20_000), []
    promised = Outlook(Terms.of(doubts, 0.05, 0.95), Draws(*np.zeros((3, 0), int))).prospect(750).saved
    for chance in map(np.random.default_rng, range(7)):
        *_, last = simulate(
            chance.random(len(doubts)) < doubts, doubts, chance, error=0.05, confidence=0.95, budget=750
        )
        saved.append(last.decided)
    assert 0 < promised == pytest.approx(np.median(saved), rel=0.35)


def test_a_set_that_cannot_pass_is_shown_the_error_at_which_it_could():
    def outlook(error):
        return Outlook(Terms.of(np.linspace(0.05, 0.4, 3000), error, 0.95), Draws(*np.zeros((3, 0), int)))

    error, prospect = outlook(0.05).looser_terms()
    assert (outlook(0.05).prospects(), error) == ([], 0.2)
    assert prospect.audits < prospect.saved == pytest.approx(outlook(error).prospects()[0].saved, rel=0.5)


def test_the_looser_terms_are_quoted_at_the_number_of_audits_that_pays_best():
    terms = Terms.of(np.r_[np.linspace(0.005, 0.04, 2429), np.full(200, 0.17)], 0.05, 0.95)
    error, prospect = Outlook(terms, Draws(*np.zeros((3, 0), int))).looser_terms()
    assert (error, prospect.saved > 2000) == (0.1, True)


@pytest.mark.parametrize(("size", "most_wrong", "planned"), [(120, 20, 36), (5000, 230, 300), (600, 24, 180)])
@pytest.mark.parametrize("risk", [0.04, 0.3])
def test_the_exact_chance_that_a_false_rung_ever_passes_is_within_its_risk(size, most_wrong, planned, risk):
    """Follows the sample draw by draw, which is not how `audits_needed` counts."""
    needed = np.array(audits_needed(size, most_wrong, risk, planned))
    wrong, passed = np.arange(len(needed)), []
    for truth in (most_wrong + 1, most_wrong + 2, most_wrong + 20):
        alive, total = (wrong == 0).astype(float), 0
        for drawn in range(needed.max()):
            hits = alive * (truth - wrong) / (size - drawn)
            alive = alive - hits + np.append(0, hits[:-1])
            total += alive[needed <= drawn + 1].sum()
            alive[needed <= drawn + 1] = 0
        passed.append(total)
    assert passed == sorted(passed, reverse=True)
    assert 0.85 * risk < passed[0] <= risk


def test_a_rung_counts_only_once_those_before_it_have_passed():
    ladder = (Rung(0, 40, (3,)), Rung(1, 90, (5, 6)))
    terms = Terms(np.array([1000, 2000]), np.array([0.01, 0.01]), 0.05, 0.95, ladders=(ladder,))

    def best(bands, outcomes):
        return weigh(terms, Draws(np.array(bands), np.ones(6, int), np.array(outcomes))).best

    assert best([0, 0, 0, 1, 1, 1], [R, R, R, W, R, R]) == 1
    assert best([0, 0, 0, 1, 1, 1], [R, R, R, W, S, R]) == 0
    assert best([0, 0, 0, 1, 1, 1], [W, R, R, R, R, R]) is None
    assert best([0, 0, 1, 1, 1, 1], [R] * 6) is None


def test_the_ladders_and_the_slices_take_no_more_than_the_risk_between_them(monkeypatch):
    monkeypatch.setattr(
        climbing, "rungs_for", lambda *terms: tuple(WithRisk(*astuple(r), terms[3]) for r in rungs_for(*terms))
    )
    for doubts, count in ((np.linspace(0, 0.5, 50_000), 2), (np.full(5000, 1e-4), 1)):
        terms = Outlook(Terms.of(doubts, 0.05, 0.95), NO_DRAWS).planned(500)
        risk = terms.risks.sum() + sum(ladder[0].risk for ladder in terms.ladders)
        assert (len(terms.ladders), risk) == (count, pytest.approx(0.05))


def test_audits_that_began_with_no_ladder_never_get_one():
    terms, draws = Terms.of(np.full(5000, 0.01), 0.05, 0.95), Draws(*np.zeros((3, 1), int))
    assert Outlook(terms, draws).planned(500).ladders == ()


@pytest.mark.parametrize("case", validity.CASES)
def test_the_bound_holds_in_simulation_for_a_lead_who_stops_when_it_looks_good(case):
    """At a low confidence, so that few runs are enough to show a fault."""
    issued, broken = validity.run(case, 15, confidence=0.8, budget=300)
    assert broken <= 0.2 * 15
    assert issued > 8 or case not in validity.SOUND


@pytest.mark.parametrize("case", validity.HARD)
def test_that_simulation_catches_a_certificate_that_takes_too_much_risk(case):
    assert validity.run(case, 15, confidence=0.2, budget=300)[1] > 0.2 * 15
