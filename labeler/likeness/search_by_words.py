"""Finds images by a description. A worker turns the words into a vector, and the request waits for it."""

import json

import numpy as np
from django.db.models import QuerySet

from judging.errors import Refused
from judging.routes.config import DEFAULTS, Route
from judging.routes.model import back_end
from labeler.datasets.models import Image
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item
from labeler.likeness.embed_images import words_space
from labeler.likeness.job_kinds import WORDS
from labeler.likeness.models import Space
from labeler.likeness.search import images_like
from labeler.pipelines.clicks import wait_for_worker
from labeler.pipelines.routes import find_route
from labeler.projects.access import Member
from labeler.projects.models import Project

MOST_LETTERS = 300


def words_route(project: Project) -> Route:
    return find_route(project, DEFAULTS["embed"], "embed")


def space_of_words(project: Project) -> Space | None:
    return project.spaces.filter(name=words_space(words_route(project))).first()


def images_by_words(member: Member, words: str, count: int, among: QuerySet[Image]) -> list[tuple[Image, float]] | None:
    """The best fit first. None means "ask again": the first search waits for the model to load."""
    if (space := space_of_words(member.project)) is None:
        raise Refused("This project is not prepared for search by words. A lead can start that on the Search page.")
    if (answer := wait_for_worker(member, WORDS, Item(name="The words", payload={"words": words}))) is None:
        return None
    return images_like(space, np.array(json.loads(answer), np.float32), count, among)


def words_item(item: Item) -> Store:
    route = words_route(item.job.project)
    vector = back_end(route).embed_words(route, item.payload["words"])
    return lambda: json.dumps(vector.tolist())
