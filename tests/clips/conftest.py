import pytest

from tests.clips.build import import_clip


@pytest.fixture
def clip(project, tmp_path):
    return import_clip(project, tmp_path / "rpx")


@pytest.fixture
def accepted_clip(project, tmp_path):
    return import_clip(project, tmp_path / "rpx", accepted=True)
