import pytest

from tests.build import import_files
from tests.exchange.files import PICTURE, failures


@pytest.fixture
def bring(project, tmp_path):
    folders = (tmp_path / str(number) for number in range(9))
    return lambda files, image="images/a.jpg", **options: failures(
        import_files(project, next(folders), ({image: PICTURE} if image else {}) | files, **options)
    )
