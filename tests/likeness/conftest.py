import pytest

from labeler.likeness.embed_images import update_embeddings
from tests.likeness.build import patches, see_colours


@pytest.fixture
def asked(monkeypatch):
    return see_colours(monkeypatch)


@pytest.fixture
def images(project, asked):
    """The second object of "c" is red, like the apples, but is labelled a pear."""
    made = [
        patches(project, "a", "red apple", "green pear", "blue plum"),
        patches(project, "b", "rose apple", "green pear", ground="ivory"),
        patches(project, "c", "green pear", "red pear", ground="black"),
    ]
    update_embeddings(project)
    asked.clear()
    return made
