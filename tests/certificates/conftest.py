import numpy as np
import pytest

from labeler.certificates import freezing


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    monkeypatch.setattr(freezing, "default_rng", lambda: np.random.default_rng(0))
