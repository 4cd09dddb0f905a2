"""The schema is complete and valid, and the server keeps to it under requests that Schemathesis makes up."""

import os
import re

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import create_model
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from labeler.accounts.tokens import issue_token
from labeler.api import Resource, endpoint, route
from labeler.api.pages import openapi_document
from labeler.pipelines import clicks
from labeler.wsgi import application
from tests.access.test_every_url import furnish, routes

EXAMPLES = int(os.environ.get("TRUEMARK_FUZZ_EXAMPLES", 6))  # for each operation with a query or a body
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
NAMES = {re.sub(r"<\w+:(\w+)>", r"{\1}", path): name for name, path in routes() if path.startswith("/api/")}


def test_the_schema_is_valid_and_made_without_a_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_two_models_of_one_name_are_warned_of(monkeypatch):
    def answering(name, **fields):
        def function(request) -> create_model("Thing", __base__=Resource, **fields): ...

        function.__name__ = name
        return route(f"api/v1/{name}/", endpoint("GET")(function), name=name)

    warnings = []
    monkeypatch.setattr("labeler.api.schema.warn", warnings.append)
    SchemaGenerator(patterns=[answering("a", size=int), answering("b", colour=str)]).get_schema(public=True)
    assert set(warnings) == {"Two different models are named Thing."}


def test_every_endpoint_is_described(client):
    paths = client.get("/api/v1/schema/").json()["paths"]
    assert NAMES.keys() - paths.keys() == {"/api/v1/schema/", "/api/v1/docs/"}
    assert [path for path, methods in paths.items() if not all(m.get("summary") for m in methods.values())] == []


@pytest.fixture
def in_process():
    """As Django's test client does, or each request would close the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_made_up_requests_get_the_answers_that_the_schema_promises(project, owner, in_process, monkeypatch):
    monkeypatch.setattr(clicks, "PATIENCE_SECONDS", 0)  # no worker runs here
    rows = furnish(project, owner.user)
    headers = {"Authorization": f"Token {issue_token(owner.user, 'fuzz')}", "Host": "localhost"}
    schema = schemathesis.openapi.from_dict(openapi_document())
    schema.app = application
    succeeded = set()

    def send(case, *, real_ids):
        if real_ids:  # made-up ones get no further than 404
            case.path_parameters = {name: str(rows[name]) for name in re.findall(r"{(\w+)}", case.path)}
        with transaction.atomic():
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        case.validate_response(response, checks=CHECKS)
        if response.status_code < 300:
            succeeded.add(case.operation.label)

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        cases = st.one_of([operation.as_strategy(mode) for mode in GenerationMode])
        count = EXAMPLES if len(operation.query) or len(operation.body) else 2

        @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(cases, st.integers(0, 9))
        def fuzz(case, lot):
            send(case, real_ids=lot < 9)

        fuzz()
    assert len(succeeded) > 0.75 * len(operations), "most requests have to get past the door"
