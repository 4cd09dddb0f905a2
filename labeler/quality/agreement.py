"""How far reviewers agree, from their blind opinions. Other reviews are not independent of each other."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from judging.agreement import Alpha, Unit, krippendorff_alpha
from judging.conflicts import Conflict, Match, match_marks
from judging.marks import Mark as MarkValue
from judging.questions.answers import same_answer
from judging.shapes.kind import SAME_PLACE
from judging.shares import Share, share_of
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Review, Verdict
from labeler.projects.models import Project
from labeler.quality.cases import KIND_NAMES, Case, Side, describe_conflict
from labeler.quality.progress import reviews_in
from labeler.review.gold.answers import WRONG_ANSWER, WRONG_ON_IMAGE

MAX_OPINIONS = 1000
MAX_VERDICTS = 30_000
BATCH = 100
FIXED, NOTHING = "fix", None


@dataclass(frozen=True)
class View:
    """One person's opinion of an image."""

    name: str
    kept: list[MarkValue]
    verdicts: dict[int, str]  # on each mark that was handed out: accept, fix or reject
    rejects_image: bool
    answer: str


@dataclass(frozen=True)
class Comparison:
    image_id: int
    first: View
    second: View

    @cached_property
    def matches(self) -> list[Match]:
        if self.first.rejects_image or self.second.rejects_image:
            return []
        return match_marks(self.first.kept, self.second.kept, SAME_PLACE)

    @cached_property
    def conflicts(self) -> Counter[str]:
        found = Counter(str(match.conflict) for match in self.matches if match.conflict)
        if self.first.rejects_image != self.second.rejects_image:
            found[WRONG_ON_IMAGE] += 1
        elif not self.first.rejects_image and not same_answer(self.first.answer, self.second.answer):
            found[WRONG_ANSWER] += 1
        return found


@dataclass(frozen=True)
class ReviewerPair:
    """Missing marks are those that only `first` kept, and extra ones those that only `second` did."""

    first: str
    second: str
    images: int
    matched: Share | None
    conflicts: dict[str, int]


@dataclass(frozen=True)
class AgreementFigures:
    images: int
    on_verdicts: Alpha | None
    on_objects: Alpha | None
    pairs: list[ReviewerPair]
    is_sampled: bool


Rounds = list[tuple[int, list[View]]]


def agreement_in(project: Project) -> AgreementFigures:
    rounds, is_sampled = load_rounds(project)
    by_pair = defaultdict(list)
    for comparison in comparisons(rounds):
        by_pair[comparison.first.name, comparison.second.name].append(comparison)
    return AgreementFigures(
        len(rounds),
        krippendorff_alpha([_verdict_units(views) for _, views in rounds]),
        krippendorff_alpha([_object_units(views) for _, views in rounds]),
        [_pair(*names, own) for names, own in sorted(by_pair.items())],
        is_sampled,
    )


def comparisons(rounds: Rounds) -> list[Comparison]:
    return [Comparison(image, *two) for image, views in rounds for two in itertools.combinations(views, 2)]


def comparison_case(comparison: Comparison) -> Case:
    first, second = comparison.first, comparison.second
    differing = [
        (
            match.conflict,
            None if match.reference is None else first.kept[match.reference],
            None if match.other is None else second.kept[match.other],
        )
        for match in comparison.matches
        if match.conflict
    ]
    only = {Conflict.MISSING: first.name, Conflict.EXTRA: second.name}
    notes = [
        f"Only {only[kind]}: {mark.label or mark.shape}"
        if kind in only and (mark := a or b)
        else describe_conflict(kind, [a, b])
        for kind, a, b in differing
    ]
    notes += [f"{view.name} rejected the image" for view in (first, second) if view.rejects_image]
    if comparison.conflicts[WRONG_ANSWER]:
        notes += [f"{view.name} answered {view.answer or 'nothing'}" for view in (first, second)]
    sides = [
        Side(first.name, first.kept, [a for _, a, _ in differing] or None),
        Side(second.name, second.kept, [b for _, _, b in differing] or None),
    ]
    return Case(Image.objects.get(pk=comparison.image_id), sides, notes or ["They agree"])


def load_rounds(project: Project) -> tuple[Rounds, bool]:
    """The latest rounds with two opinions or more, and whether there are earlier ones."""
    opinions = reviews_in(project).filter(action=Review.Action.OPINION)
    latest = list(opinions.order_by("-pk").values_list("image", flat=True)[:MAX_OPINIONS])
    images, read = list(dict.fromkeys(latest)), 0
    rounds: Rounds = []
    for start in range(0, len(images), BATCH):
        if read > MAX_VERDICTS:
            return rounds, True
        batch = images[start : start + BATCH]
        reviews = opinions.filter(image__in=batch).select_related("annotation").order_by("pk")
        last = {(review.image_id, review.version, review.judge): review for review in reviews}
        given = defaultdict(list)
        for verdict in Verdict.objects.filter(review__in=last.values()).values_list(
            "review", "mark", "subject", "decision"
        ):
            given[verdict[0]].append(verdict[1:])
            read += 1
        rows = {row.pk: row for row in Mark.objects.filter(image__in=batch).named()}
        fixes = Annotation.objects.filter(image__in=batch, aside=True, author_kind=Kind.PERSON)
        in_opinions = set(fixes.values_list("pk", flat=True))
        by_round: dict[tuple[int, int], list[View]] = defaultdict(list)
        for (image, version, _), review in sorted(last.items(), reverse=True):
            by_round[image, version].insert(0, _view(review, given[review.pk], rows, in_opinions))
        rounds += [(image, views) for (image, _), views in by_round.items() if len(views) > 1]
    return rounds, len(latest) == MAX_OPINIONS


def _view(
    review: Review, given: Sequence[tuple[int | None, str, str]], rows: dict[int, Mark], in_opinions: set[int]
) -> View:
    """Reads one opinion. `in_opinions` has the annotations that blind reviewers made by fixing or adding marks."""
    kept, verdicts = [], {}
    for mark_id, _, decision in given:
        if mark_id is None:
            continue
        if decision == Decision.ACCEPT:
            kept.append(rows[mark_id])
        original: Mark | None = rows[mark_id]
        while original and original.annotation_id in in_opinions:
            original = rows.get(original.replaces_id or 0)
        if original:
            verdicts[original.pk] = FIXED if decision == Decision.ACCEPT and original.pk != mark_id else decision
    rejects_image = (None, Verdict.Subject.IMAGE, Decision.REJECT) in given
    return View(review.judge, [row.to_mark() for row in kept], verdicts, rejects_image, review.annotation.answer)


def _verdict_units(views: list[View]) -> list[Unit]:
    units = defaultdict(list)
    for view in views:
        for mark, verdict in () if view.rejects_image else view.verdicts.items():
            units[mark].append(verdict)
    return list(units.values())


def _object_units(views: list[View]) -> list[Unit]:
    """For each place where anyone kept a mark, the label that each person gave it, or nothing."""
    views = [view for view in views if not view.rejects_image]
    objects: list[MarkValue] = []
    units: list[list[str | None]] = []
    for number, view in enumerate(views):
        for match in match_marks(objects, view.kept):
            if match.other is None:
                continue
            if match.reference is None:
                objects.append(view.kept[match.other])
                units.append([NOTHING] * len(views))
            units[-1 if match.reference is None else match.reference][number] = view.kept[match.other].label or ""
    return list(units)


def _pair(first: str, second: str, own: list[Comparison]) -> ReviewerPair:
    conflicts = sum((comparison.conflicts for comparison in own), Counter[str]())
    matched = share_of((sum(not match.conflict for match in one.matches), len(one.matches)) for one in own)
    return ReviewerPair(
        first, second, len(own), matched, {kind: conflicts[kind] for kind in KIND_NAMES if conflicts[kind]}
    )
