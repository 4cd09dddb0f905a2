from dataclasses import dataclass

import pytest
from django.test import Client

from labeler.accounts.tokens import issue_token


@dataclass
class Script:
    """Calls the API with a token and no session. A path with no leading slash is in the project."""

    client: Client

    def send(self, method, path, body=None, **query):
        url = path if path.startswith("/") else f"/api/v1/projects/street/{path}"
        if method == "GET":
            return self.client.get(url, query or None)
        return getattr(self.client, method.lower())(url, {} if body is None else body, "application/json")

    def get(self, path, **query):
        return self._answer(self.send("GET", path, **query))

    def post(self, path, **body):
        return self._answer(self.send("POST", path, body))

    def put(self, path, **body):
        return self._answer(self.send("PUT", path, body))

    def patch(self, path, **body):
        return self._answer(self.send("PATCH", path, body))

    def delete(self, path):
        assert self.send("DELETE", path).status_code == 204

    def all(self, path, field=None, **query):
        page = self.get(path, **query)
        results = page["results"]
        while page["next"]:
            page = self.get(page["next"])
            results += page["results"]
        return [result[field] for result in results] if field else results

    def refusal(self, method, path, body=None, *, status=400, **query):
        response = self.send(method, path, body, **query)
        assert response.status_code == status, response.content
        return response.json()["error"]["message"]

    def _answer(self, response):
        assert response.status_code < 300, response.content
        return None if response.status_code == 204 else response.json()


@pytest.fixture
def script_of():
    def script_of(person):
        headers = {"Authorization": f"Token {issue_token(person.user, 'script')}"}
        return Script(Client(enforce_csrf_checks=True, headers=headers))

    return script_of


@pytest.fixture
def api(script_of, owner):
    return script_of(owner)
