import pytest

from tests.build import cat_and_dog, make_image


@pytest.fixture
def images(project):
    return [make_image(project, f"{name}.png", cat_and_dog()) for name in "abcd"]


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())
