from django.urls import path

from labeler.api import route
from labeler.questions import api, pages

project_pages = [
    path("questions/", pages.questions, name="questions"),
    path("questions/<int:question_id>/", pages.question, name="question"),
]
project_api = [
    route("questions/", api.list_questions, name="api-questions"),
    route("questions/scores/", api.get_question_scores, name="api-question-scores"),
]
