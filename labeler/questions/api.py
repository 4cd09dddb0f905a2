"""Questions with their truths, and scores against them. Answering goes through the queue's endpoints."""

from collections.abc import Iterator
from typing import Any

from pydantic import AliasPath, Field
from rest_framework.request import Request

from judging.shares import Share
from labeler.api import Page, PageQuery, Query, Resource, endpoint, page_of
from labeler.datasets.models import Question
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.questions.tallies import find_questions, scores_of, tallies


class TaskQuery(Query):
    task: str = ""


class QuestionQuery(TaskQuery, PageQuery):
    author: str = Field("", description="Only questions that this route or person has answered.")
    is_wrong: bool = Field(False, description="Only questions with a wrong answer.")


class Rewards(Resource):
    author_kind: str
    author: str
    annotation_reward: float
    overall: float


class ScoredAnswer(Rewards):
    answer: str = Field(validation_alias=AliasPath("annotation", "answer"))
    answer_reward: float


class QuestionResource(Resource):
    id: int
    image: int
    row: dict[str, Any] = Field(description="The row as it was imported, with its truth in pixels.")
    answers: list[ScoredAnswer] = Field(description="Each author's latest, if the question has a truth.")


class AuthorScore(Rewards):
    share_right: Share = Field(description="Right answers among those given, with a 95% interval.")


class QuestionScores(Resource):
    scores: list[AuthorScore]


@endpoint("GET", Role.LEAD)
def list_questions(request: Request, member: Member, query: QuestionQuery) -> Page[QuestionResource]:
    """List the questions, with their truths and each answer's score."""
    questions = find_questions(member.project, query.task, query.author, query.is_wrong)
    return page_of(request, query, questions, ["pk"], _described)


@endpoint("GET", Role.LEAD)
def get_question_scores(request: Request, member: Member, query: TaskQuery) -> QuestionScores:
    """Get each route's and person's mean scores against the truths, best first."""
    found = tallies(find_questions(member.project, query.task))
    return QuestionScores(scores=[AuthorScore.model_validate(tally) for tally in found])


def _described(questions: list[Question]) -> Iterator[QuestionResource]:
    scores = scores_of(questions)
    for question in questions:
        answers = [ScoredAnswer.model_validate(score) for score in scores[question.pk]]
        yield QuestionResource(id=question.pk, image=question.image_id, row=question.row, answers=answers)
