import os
import threading

import pytest

from judging.routes.config import load_routes
from judging.routes.model import Model
from tests.pipelines.services import KEY, Service, routes_to


@pytest.fixture
def service(routes_file, monkeypatch):
    for name in list(os.environ):  # the SDKs read their own, and a developer's real ones must play no part
        if name.startswith(("ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TEST_KEY", KEY)
    with Service() as service:
        routes_file.write_text(routes_to(service))
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        yield service
        service.shutdown()
    assert service.complaints == []


@pytest.fixture
def model(service, routes_file):
    return lambda name="openai": Model(load_routes(routes_file)[name])
