import numpy as np
import pytest

from labeler.certificates import freeze_marks


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    monkeypatch.setattr(freeze_marks, "default_rng", lambda: np.random.default_rng(0))
