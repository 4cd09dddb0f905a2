"""The cast: a project with one member in each role, a second reviewer, and a stranger."""

import os
from pathlib import Path

import pytest
from django.test import Client
from hypothesis import settings

from judging.errors import RouteUnavailable
from judging.routes.config import load_routes
from judging.routes.model import back_end
from labeler.accounts.models import User
from labeler.datasets import files
from labeler.projects.find_projects import get_or_add_project
from tests.build import Reviewer
from tests.servers import missing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def converts_in_process(monkeypatch):
    """Importing the WSGI module, as some tests do, leaves huge pictures to workers, and none runs here."""
    monkeypatch.setattr(files, "converter", files.convert_huge)


@pytest.fixture(scope="session")
def samples():
    if not os.environ.get("TRUEMARK_SAMPLES"):
        pytest.skip("set TRUEMARK_SAMPLES to the folder of sample data and specifications")
    return Path(os.environ["TRUEMARK_SAMPLES"]).resolve()


def local_model(name, fixture_name):
    @pytest.fixture(scope="session", name=fixture_name)
    def fixture():
        route = load_routes()[name]
        try:
            back_end(route).load(route)
        except RouteUnavailable as error:
            missing(str(error))
        return route

    return fixture


detector, segmenter = local_model("detr", "detector"), local_model("sam", "segmenter")
open_detector, small_vlm = local_model("owl", "open_detector"), local_model("smolvlm", "small_vlm")


@pytest.fixture
def routes_file(settings, tmp_path):
    settings.ROUTES_FILE = tmp_path / "routes.toml"
    return settings.ROUTES_FILE


@pytest.fixture
def project(db):
    return get_or_add_project("Street")[0]


def member(role, name):
    @pytest.fixture(name=name)
    def fixture(project):
        user = User.objects.create_user(name)
        if role:
            project.memberships.create(user=user, role=role)
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return Reviewer(user, client, project)

    return fixture


owner, lead, viewer = (member(role, role) for role in ("owner", "lead", "viewer"))
first, second = member("reviewer", "first"), member("reviewer", "second")
stranger = member(None, "stranger")
