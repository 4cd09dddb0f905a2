"""How each model and person has scored against the truths."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Count, Exists, OuterRef, Q, QuerySet

from judging.shares import Share, independent_share
from labeler.datasets.models import Question, Score
from labeler.projects.models import Project


@dataclass(frozen=True)
class Tally:
    author_kind: str
    author: str
    answered: int
    right: int
    annotation_reward: float
    overall: float

    @property
    def wrong(self) -> int:
        return self.answered - self.right

    @property
    def share_right(self) -> Share:
        return independent_share(self.right, self.answered)


def tallies(questions: QuerySet[Question]) -> list[Tally]:
    """Best first."""
    by_author = Score.objects.filter(question__in=questions).values_list("author_kind", "author")
    rows = by_author.annotate(
        answered=Count("pk"),
        right=Count("pk", filter=Q(answer_reward=1)),
        mean_reward=Avg("annotation_reward"),
        mean_overall=Avg("overall"),
    )
    return sorted((Tally(*row) for row in rows), key=lambda tally: (-tally.overall, tally.author))


def find_questions(project: Project, task: str = "", author: str = "", is_wrong: bool = False) -> QuerySet[Question]:
    """`is_wrong` keeps those with a wrong answer: the author's, if one is named."""
    questions = project.questions.filter(task=task) if task else project.questions.all()
    scores = Score.objects.filter(question=OuterRef("pk"))
    scores = scores.filter(author=author) if author else scores
    scores = scores.filter(answer_reward=0) if is_wrong else scores
    return questions.filter(Exists(scores)) if author or is_wrong else questions


def scores_of(questions: Sequence[Question]) -> dict[int, list[Score]]:
    """By the question's id."""
    scores = defaultdict(list)
    for score in Score.objects.filter(question__in=questions).select_related("annotation").order_by("author", "pk"):
        scores[score.question_id].append(score)
    return scores
