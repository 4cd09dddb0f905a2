import pytest

from judging.errors import RouteUnavailable
from labeler.pipelines.routes import learned_back_end
from tests.servers import missing


@pytest.fixture(scope="session")
def backbone():
    try:
        return learned_back_end().backbone()
    except RouteUnavailable as error:
        missing(str(error))
