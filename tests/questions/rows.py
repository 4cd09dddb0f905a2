"""Questions for tests, about a picture of 800 by 500 pixels."""

from judging.questions.instances import read_instance
from labeler.datasets.questions import add_question
from tests.build import make_image

BOXES = [[80, 100, 240, 300], [400, 150, 720, 400]]
FRACTIONS = [(0.1, 0.2, 0.3, 0.6), (0.5, 0.3, 0.9, 0.8)]
PROMPT = 'How many cats are there?\nFormat: set "annotation" to a box round each cat.\nExample JSON:\n{"answer": 0}'


def row(name="a.png", answer=2, witnesses=BOXES, kind="bbox_set", **fields):
    return {
        "instance_id": f"about {name}",
        "task": "task_cats",
        "prompt": PROMPT,
        "images": [{"path": name}],
        "answer_gt": {"type": "option_letter" if isinstance(answer, str) else "integer", "value": answer},
        "annotation_gt": {"type": kind, "value": witnesses},
    } | fields


def make_question(project, name="a.png", **fields):
    return add_question(make_image(project, name), read_instance(row(name, **fields)))[0]


def scores(project):
    """(answer, answer_reward, annotation_reward) by author."""
    found = [score for question in project.questions.all() for score in question.scores.all()]
    return {s.author: (s.annotation.answer, s.answer_reward, round(s.annotation_reward, 2)) for s in found}
