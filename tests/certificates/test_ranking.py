import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from judging.certify.ranking import Ranking, learn
from judging.certify.second_pass import detect_again
from judging.certify.signals import Facts, signals_of
from judging.detections import Detection
from judging.routes.config import Route
from labeler.datasets.models import Mark
from labeler.pipelines.rank_marks import learn_ranking, load_marks, load_signals
from tests.build import box, demo_path, make_image, run_jobs, run_plan
from tests.certificates.build import frozen, herd

LEFT, RIGHT = (0.1, 0.2, 0.3, 0.6), (0.6, 0.2, 0.8, 0.6)


def test_the_stock_ranking_doubts_low_scores_duplicates_and_what_judges_doubt():
    sure, twin, apart, unsure, doubted, unseen = Ranking().chances(
        signals_of([Facts("cat", LEFT, 0.99), Facts("cat", LEFT, 0.98), Facts("cat", RIGHT, 0.98)])
        + signals_of([Facts("cat", LEFT, 0.7)])
        + signals_of([Facts("cat", LEFT, 0.99, judges={"claude": 0.1})])
        + signals_of([Facts("cat", LEFT, 0.99, second_pass={"agreement": 0})])
    )
    assert sure > apart > max(twin, unsure, doubted, unseen)


def test_verdicts_can_overturn_the_stock_ranking():
    scores = np.random.default_rng(0).uniform(0.7, 1, 200)
    marks = [signals_of([Facts("cat", LEFT, score)])[0] for score in scores]
    chances = learn(marks, (scores < 0.85).tolist()).chances(marks)
    assert chances[scores < 0.8].min() > 0.5 > chances[scores > 0.9].max()


def test_a_ranking_learns_from_verdicts_and_fixes_and_never_freezes_those_marks(project, first):
    herd(project, 6, cats=15, ghosts=15)
    first.review(reject=["cat"])
    first.review(fix={"cat": {"label": "dog"}})
    certificate = frozen(project)
    assert (certificate.ranking["verdicts"], certificate.marks) == (60, 120)
    assert set(certificate.entries.filter(place__lt=60).values_list("mark__label__name", flat=True)) == {"ghost"}


def test_it_learns_nothing_from_a_bulk_decision(project, lead):
    images = [image.pk for image in herd(project, 2)]
    for image, action in zip(images, ("accept-marks", "reject-marks"), strict=True):
        lead.post("images/bulk/", action=action, image=image)
    run_jobs()
    assert not Mark.objects.filter(decision="").exists()
    assert learn_ranking(project.pk, timezone.now()) == Ranking()


def test_a_review_does_not_show_in_the_signals_that_it_is_learned_from(project, first):
    image = make_image(project, marks=[box("cat", score=0.9), box("dog", score=0.8)])
    before = load_signals(load_marks([image.pk]))
    first.review(reject=["dog"], fix={"cat": {"box": RIGHT}})
    after = load_signals(load_marks([image.pk]))
    assert {pk: after[pk] for pk in before} == before


def test_the_detector_judges_by_a_second_pass(project, detector):
    cup = (0.28, 0.04, 0.69, 0.76)
    marks = [box("cup", cup), box("cup", (0.02, 0.3, 0.43, 1)), box("forklift", cup)]
    image = make_image(project, marks=marks, data=demo_path("coffee").read_bytes())
    for _ in range(2):
        run_plan(project, judge={"route": "detr"})
    found, misplaced, unknown = image.marks.named().values_list("judge_score", flat=True)
    assert (misplaced < 0.5 < found, unknown, image.verdicts.count()) == (True, None, 3)


def test_the_default_judge_says_so_when_it_knows_none_of_the_labels(project, detector):
    image = make_image(project, marks=[box("platelet")])
    run_plan(project, judge={})
    assert "not judged: detr knows none" in project.jobs.get().items.get().outcome
    assert not image.verdicts.exists()


def test_a_teams_own_detector_is_not_shown_a_mirror_and_its_boxes_come_back_in_place():
    picture = Image.new("RGB", (400, 250))
    picture.paste("white", (40, 50, 120, 150))

    def detect(route, shown, min_score):
        corners = shown.convert("L").point(lambda value: value == 255).getbbox()
        assert corners[0] < shown.width / 2
        return [Detection("cat", 0.9, tuple(np.divide(corners, shown.size * 2)))]

    [found] = detect_again(detect, Route(name="own", kind="onnx", model="own.onnx"), picture)
    assert found.box == pytest.approx(LEFT)
