"""What is asked of a small model, and what is made of its odds. test_local_models.py has the real one."""

import io

import numpy as np
from PIL import Image

from judging.rle import PixelMask
from judging.routes.calls import Reply
from judging.routes.config import load_routes
from judging.routes.model import Model
from judging.steps.review_image import review_image
from judging.steps.yes_no import review_crops
from tests.build import box


class SeesWhite(Model):
    """Says yes to any question, the more surely the whiter the picture is."""

    def __init__(self):
        super().__init__(load_routes()["smolvlm"])
        self.asked = []

    def call(self, request, read):
        self.asked.append(request.prompt)
        return read(Reply(str(0.5 + np.mean(Image.open(io.BytesIO(request.pictures[0]))) / 510)))


def test_what_a_criterion_rules_out_is_asked_for_and_marked_where_it_is():
    picture, model = Image.new("RGB", (400, 250)), SeesWhite()
    picture.paste("white", (320, 110, 380, 140))
    judgement = review_image(model, [picture], criteria=["There is no logo.", "It shows a lamp."])
    assert set(model.asked) == {"Is there any logo in the image?", "Is it true that it shows a lamp?"}
    assert (judgement.accepts, list(judgement.criteria.values())) == (False, [False, True])
    assert [(mark.label, mark.box) for mark in judgement.marks] == [("There is no logo.", (0.6, 0.3, 1, 0.7))]


def test_a_mask_on_only_a_part_of_its_box_is_doubted():
    marks = []
    for bottom in (150, 70):
        inside = np.zeros((250, 400), dtype=bool)
        inside[50:bottom, 40:200] = True
        marks.append(box("cat", mask=PixelMask.from_array(inside)))
    judgement = review_crops(SeesWhite(), Image.new("RGB", (400, 250), "white"), marks)
    assert [one.reason for one in judgement.on_marks.values()] == ["", "its mask does not fit its outline"]
