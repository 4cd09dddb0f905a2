import os

import pytest
from PIL import ImageOps

from judging.routes.config import load_routes
from judging.routes.model import back_end
from labeler.likeness.embed_images import update_embeddings
from labeler.likeness.search import similar_images, similar_marks
from tests.build import box, demo_photo, encoded, make_image
from tests.learning.conftest import backbone  # noqa: F401 - a fixture
from tests.likeness.build import mark_of

PHOTOS = ("chelsea", "coffee", "rocket")


@pytest.mark.usefixtures("backbone")
def test_the_real_backbone_finds_another_view_of_a_cat(project):
    photos = {name: demo_photo(name).reduce(2) for name in PHOTOS}
    photos["other cat"] = ImageOps.grayscale(ImageOps.mirror(photos["chelsea"]).rotate(15))
    cat, *_ = (make_image(project, name, [box("thing")], data=encoded(photo)) for name, photo in photos.items())
    assert update_embeddings(project) == 8
    assert similar_marks(project, mark_of(cat).pk, 3)[0][0].image.name == "other cat"
    assert similar_images(project, cat.pk, 3)[0][0].name == "other cat"


@pytest.mark.skipif(not os.environ.get("TRUEMARK_TEST_LARGE_MODELS"), reason="set TRUEMARK_TEST_LARGE_MODELS: 1.5 GB")
def test_siglip_matches_words_to_photos():
    model = back_end(route := load_routes()["siglip"])
    pictures = model.embed_pictures(route, [demo_photo(name) for name in PHOTOS])
    asked = ["A cat", "eine Tasse Kaffee", "a rocket on its launch pad " * 30]
    assert [int((pictures @ model.embed_words(route, words)).argmax()) for words in asked] == [0, 1, 2]
