"""An image's question: adding it, showing it without its truth, and checking and scoring answers to it."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from judging.errors import Refused
from judging.questions.answers import answer_value
from judging.questions.instances import Instance
from judging.questions.scoring import score_marks
from labeler.datasets.images import clean_name, stem_of
from labeler.datasets.models import Annotation, Decision, Image, Mark, Question, Score, Who
from labeler.datasets.tallies import tally
from labeler.statements import select


def question_of(image: Image) -> Question | None:
    return next(iter(select(Question, image_id=image.pk)), None)


def describe_question(image: Image) -> dict[str, Any] | None:
    """All that someone who is asked to answer may see."""
    if (question := question_of(image)) is None:
        return None
    instance, kind = question.instance, question.instance.witness_type
    return {
        "text": instance.text,
        "prompt": instance.prompt,
        "answer_type": instance.answer_type,
        "is_count": instance.is_count,
        "witness": {"type": kind.name, "shape": kind.shape, "form": kind.form, "wanted": instance.wanted("annotation")},
    }


def checked_answer(image: Image, answer: str) -> str:
    if not (answer := answer.strip()):
        return ""
    if (question := question_of(image)) is None:
        raise Refused(f"{image.name} has no question to answer.")
    answer_type = question.instance.answer_type
    value = answer_value(answer, answer_type)
    if answer_type == "integer" and not isinstance(value, int):
        raise Refused(f"The answer should be a whole number, and {answer!r:.60} is not.")
    return str(value)


def is_miscounted(image: Image, marks: Sequence[Mark]) -> bool:
    """Whether the current answer is a count that differs from the number of its own witnesses."""
    if not (image.annotation and image.annotation.answer and (question := question_of(image))):
        return False
    standing = (mark.to_mark() for mark in marks if mark.decision != Decision.REJECT)
    return question.instance.miscounts(image.annotation.answer, standing)


def record_score(image: Image, author: Who, annotation: Annotation, witnesses: Sequence[Mark]) -> None:
    """Scores the author's answer, if there is one and a truth. The caller holds the image's lock."""
    if not (annotation.answer and (question := question_of(image)) and question.instance.truth):
        return
    score = score_marks(question.instance, annotation.answer, [mark.to_mark() for mark in witnesses], image.size)
    values = {name: getattr(score, name) for name in ("overall", "answer_reward", "annotation_reward")}
    values |= {"annotation": annotation, "witnesses": [mark.pk for mark in witnesses]}
    Score.objects.update_or_create(values, question=question, author_kind=author.kind, author=author.name)


def add_question(image: Image, instance: Instance) -> tuple[Image, bool]:
    """Puts a question on a locked image. Returns the image that has it, and whether the question is new.

    Marks on an image with a question are its witnesses, so one that has marks or a question already gets a twin.
    """
    same = Question.with_deleted.filter(project=image.project_id, instance_id=instance.id)
    if known := same.select_related("image").first():
        if known.image.binned:
            raise Refused(f"the question {instance.id:.80} is on {known.image.name}, in the bin; restore or erase that")
        if (known.instance.text, known.instance.truth) != (instance.text, instance.truth):
            raise Refused(f"the project has a different question with the id {instance.id:.80}")
        return known.image, False
    if image.annotation_id or question_of(image):
        image = _twin(image, instance.id)
    Question.objects.create(
        image=image, project_id=image.project_id, instance_id=instance.id, task=instance.task, row=instance.row
    )
    return image, True


def _twin(image: Image, instance_id: str) -> Image:
    path, digest = PurePosixPath(image.name), hashlib.sha256(instance_id.encode()).hexdigest()
    name = clean_name(str(path.with_stem(f"{path.stem}~{digest[:10]}")))
    same = {field: getattr(image, field) for field in ("sha256", "format", "width", "height", "orientation", "job_id")}
    own = {"stem": stem_of(name), "shuffle": int(digest[:8], 16) >> 1}
    twin, is_new = Image.objects.get_or_create(same | own, project_id=image.project_id, name=name)
    if twin.sha256 != image.sha256 or question_of(twin):
        raise Refused(f"the project has another image named {name}")
    tally(twin.project_id, "", twin.state, is_new)
    return twin
