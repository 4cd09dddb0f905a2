import re

import pytest

from labeler.datasets.models import Annotation, Kind
from tests.build import make_image, street_inventory

SPECIAL = re.compile(r"STRAP|RPX|Trace|witness|salient")


def special_words(person, path):
    """In its text and its tooltips."""
    page = person.get(path).text
    return set(SPECIAL.findall(" ".join([re.sub(r"<[^>]*>", " ", page), *re.findall(r'title="([^"]*)"', page)])))


@pytest.mark.parametrize("path", ["", "images/", "export/", "models/?judge", "models/?pipeline", "models/routes/"])
def test_a_plain_project_is_shown_no_terms_of_special_work(project, lead, path):
    make_image(project)
    assert special_words(lead, path) == set()


def test_a_models_inventory_brings_its_format_its_judge_and_its_findings(project, lead):
    image = make_image(project)
    Annotation.objects.create(image=image, author_kind=Kind.MODEL, author="model", scene={})
    project.images.update(findings="salient-without-detail")
    assert special_words(lead, "models/?judge") == {"STRAP"}
    assert special_words(lead, "export/") >= {"STRAP", "salient"}
    assert "salient" in special_words(lead, "images/")
    assert special_words(lead, "models/routes/") == {"STRAP"}


def test_the_overview_offers_strap_once_a_model_has_described_a_whole_scene(project, lead):
    image = make_image(project, inventory=street_inventory())
    image.annotations.update(author_kind=Kind.MODEL)
    assert special_words(lead, "") == {"STRAP"}
    image.annotations.update(scene={"image_summary": ""})
    assert special_words(lead, "") == set()
