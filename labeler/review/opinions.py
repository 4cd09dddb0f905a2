"""Blind reviews: comparing them, and settling them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from judging.matching import pair_marks, same_mark
from judging.questions.answers import same_answer
from judging.strap.convert import object_ids
from labeler.accounts.models import User
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.models import Annotation, Image, Kind, Mark, Review, State, Verdict, Who, scene_of
from labeler.datasets.state import Standing, open_opinions, rejects
from labeler.errors import Conflict
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission


@dataclass(frozen=True)
class Opinion:
    review: Review
    marks: list[Mark]
    verdicts: Standing


@dataclass(frozen=True)
class Answer:
    """What one reviewer made of a mark."""

    row: Mark
    verdict: Verdict | None

    @property
    def kept(self) -> MarkValue | None:
        return self.row.to_mark() if self.verdict and not rejects(self.verdict) else None


@dataclass(frozen=True)
class Matter:
    """One mark that was handed out or added, with an answer from each opinion that has it."""

    original: Mark | None
    answers: list[Answer | None]
    voices: list[int]  # the opinions that count on it. Whoever rejects the image has no say on its marks.

    @property
    def is_agreed(self) -> bool:
        first, *others = (answer and answer.kept for answer in map(self.answers.__getitem__, self.voices))
        return all(same_mark(first, other) if first and other else first is other for other in others)


def load_opinions(image: Image) -> list[Opinion]:
    return [
        Opinion(review, review.annotation.mark_rows(), Standing(review.verdicts.all()))
        for review in open_opinions(image)
    ]


def compare(image: Image, opinions: list[Opinion]) -> list[Matter]:
    originals = image.annotation.mark_rows() if image.annotation else []
    everyone = list(range(len(opinions)))
    voices = [index for index in everyone if not rejects(opinions[index].verdicts.on_image())] or everyone
    handed_out = {row.pk: Matter(row, [None] * len(opinions), voices) for row in originals}
    added: list[Matter] = []
    for index, opinion in enumerate(opinions):
        own = []
        for row in opinion.marks:
            answer = Answer(row, opinion.verdicts.on_mark(row))
            if matter := _matter_of(row, handed_out):
                matter.answers[index] = answer
            elif answer.kept:
                own.append(answer)
        known = [next(filter(None, matter.answers)).row.to_mark() for matter in added]
        pairs = dict(pair_marks([answer.row.to_mark() for answer in own], known))
        for place, answer in enumerate(own):
            if place not in pairs:
                added.append(Matter(None, [None] * len(opinions), voices))
            added[pairs.get(place, -1)].answers[index] = answer
    return [*handed_out.values(), *added]


def agree_on_image(opinions: list[Opinion]) -> bool:
    return len({rejects(opinion.verdicts.on_image()) for opinion in opinions}) == 1


def agree_on_scene(opinions: list[Opinion]) -> bool:
    """On what an annotation holds besides marks: an inventory's scene, or the answer to a question."""
    first, *others = (opinion.review.annotation for opinion in opinions)
    return all(other.scene == first.scene and same_answer(other.answer, first.answer) for other in others)


def settle_if_agreed(change: Change) -> None:
    image = change.image
    if image.state != State.DISPUTED:
        return
    opinions = load_opinions(image)
    matters = compare(image, opinions)
    all_reject = all(rejects(opinion.verdicts.on_image()) for opinion in opinions)
    if all_reject or (agree_on_image(opinions) and agree_on_scene(opinions) and all(m.is_agreed for m in matters)):
        judges = Who(Kind.PERSON, " + ".join(opinion.review.judge for opinion in opinions))
        submission = _merged(opinions[0], [(matter, matter.answers[0]) for matter in matters])
        record_review(change, judges, Review.Action.AGREEMENT, submission, image.annotation, whole=accepted())


def settle(image_id: int, lead: User, seen: list[int], whole: int, choices: Mapping[int, int]) -> Review:
    """Follow opinion number `whole`, except on the matters for which `choices` names another.

    `seen` lists the reviews that the lead compared.
    """
    with change_image(image_id) as change:
        image = change.image
        opinions = load_opinions(image)
        if not opinions or seen != [opinion.review.pk for opinion in opinions]:
            raise Conflict(f"The opinions on {image.name} changed while you were comparing them.")
        if not {whole, *choices.values()} <= set(range(len(opinions))):
            raise Refused("Choose one of the opinions shown.")
        matters = compare(image, opinions)
        if unknown := choices.keys() - range(len(matters)):
            raise Refused(f"This dispute has no matter {min(unknown)}.")
        chosen = [(m, m.answers[choices.get(number, whole)]) for number, m in enumerate(matters)]
        submission = _merged(opinions[whole], chosen)
        return record_review(
            change, Who.person(lead), Review.Action.SETTLEMENT, submission, image.annotation, whole=accepted()
        )


def agreed_annotation(image: Image, lead: User) -> Annotation | None:
    """What a lead starts from in the editor: the marks as all left them, and the disputed ones as they were handed out.

    It is stored aside, so that the lead's fixes and drafts have marks to refer to.
    """
    opinions = load_opinions(image)
    matters = compare(image, opinions)
    rows = [answer.row if (answer := _agreed_answer(matter)) else matter.original for matter in matters]
    source = opinions[0].review.annotation if agree_on_scene(opinions) else image.annotation
    scene, answer_text, kept = scene_of(source), source.answer if source else "", list(filter(None, rows))
    old = image.annotation
    if rows == [m.original for m in matters] and (scene, answer_text) == (scene_of(old), old.answer if old else ""):
        return old
    key = hashlib.sha256(f"agreed in {[opinion.review.created for opinion in opinions]}".encode()).hexdigest()
    with change_image(image.pk) as change:
        if stored := image.annotations.filter(source=key, user=lead).first():
            return stored
        judges = Who(Kind.PERSON, " + ".join(opinion.review.judge for opinion in opinions), lead)
        return change.add_annotation(
            judges, [], scene, parent=old, kept=kept, aside=True, source=key, answer=answer_text
        )[0]


def agreed_verdicts(image: Image) -> list[Verdict]:
    """On the marks of `agreed_annotation` that are not in dispute."""
    opinions = load_opinions(image)
    answers = map(_agreed_answer, compare(image, opinions) if opinions else [])
    return [answer.verdict for answer in answers if answer and answer.verdict]


def with_agreed_verdicts(image: Image, submission: Submission, base: Annotation | None) -> Submission:
    """Adds the verdicts that all agreed on to a lead's submission, wherever it gives no other."""
    keys = {row.pk for row in base.marks_as_read} if base else set()
    agreed = {
        str(verdict.mark_id): MarkVerdict.model_validate(verdict, from_attributes=True)
        for verdict in agreed_verdicts(image)
        if verdict.mark_id in keys and str(verdict.mark_id) not in submission.fixes
    }
    return submission.model_copy(update={"verdicts": agreed | submission.verdicts})


def _agreed_answer(matter: Matter) -> Answer | None:
    return matter.answers[matter.voices[0]] if matter.is_agreed else None


def _matter_of(row: Mark | None, handed_out: dict[int, Matter]) -> Matter | None:
    while row and row.pk not in handed_out:
        row = row.replaces
    return handed_out[row.pk] if row else None


def _merged(whole: Opinion, chosen: list[tuple[Matter, Answer | None]]) -> Submission:
    submission = Submission(scene=scene_of(whole.review.annotation), answer=whole.review.annotation.answer or None)
    if verdict := whole.verdicts.on_image():
        submission.image = ImageVerdict.model_validate(verdict, from_attributes=True)
    for matter, answer in chosen:
        if answer is None or answer.verdict is None:
            continue
        value, key = answer.row.to_mark(), str((matter.original or answer.row).pk)
        if matter.original is None:
            # Two reviewers' added objects may have been given the same id.
            clashes = object_ids([value]) & object_ids(submission.added.values())
            submission.added[key] = value.changed(strap=None) if clashes else value
        elif answer.row != matter.original:
            submission.fixes[key] = dict(value)
        submission.verdicts[key] = MarkVerdict.model_validate(answer.verdict, from_attributes=True)
    return submission
