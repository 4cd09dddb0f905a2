import re

import pytest
from django.utils.html import strip_tags

from labeler.datasets.models import Annotation, Kind
from tests.build import make_image

SPECIAL = re.compile(r"STRAP|RPX|Trace|witness|salient")


def special_words(person, path):
    return set(SPECIAL.findall(strip_tags(person.get(path).text)))


@pytest.mark.parametrize("path", ["", "images/", "export/", "models/?judge", "models/?pipeline"])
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
