"""Whatever goes wrong, a script gets the one error shape, and nothing is stored."""

import codecs

import pytest
from django.test import Client

from labeler.gallery import api as gallery_api
from tests.build import cat_and_dog, make_image, state_of

LABELS = "/api/v1/projects/street/labels/"


def error_of(response):
    assert response["Content-Type"] == "application/json"
    [(key, error)] = response.json().items()
    assert (key, set(error)) == ("error", {"code", "message"})
    return response.status_code, error["code"], error["message"]


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("GET", "/api/", 404, "not_found"),
        ("POST", "/api/v2/projects/", 404, "not_found"),
        ("GET", "/api/v1/projects/street/images/first/", 404, "not_found"),
        ("GET", f"/api/v1/projects/street/images/{10**30}/", 404, "not_found"),
        ("GET", "/api/v1/projects/%00/", 404, "not_found"),
        ("POST", LABELS.rstrip("/"), 404, "not_found"),
        ("DELETE", LABELS, 405, "method_not_allowed"),
        ("POST", "/api/v1/schema/", 405, "method_not_allowed"),
    ],
)
def test_a_wrong_path_or_method(api, method, path, status, code):
    assert error_of(api.client.generic(method, path))[:2] == (status, code)


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Token wrong"}, {"Authorization": "Token"}])
def test_a_missing_or_unknown_token(project, headers):
    assert error_of(Client(headers=headers).get(LABELS))[:2] == (401, "not_authenticated")


def test_a_session_needs_its_csrf_token(owner):
    client = Client(enforce_csrf_checks=True)
    client.cookies = owner.client.cookies
    assert error_of(client.post(LABELS, {"name": "x"}, "application/json"))[:2] == (403, "permission_denied")


def test_the_role_is_checked_before_the_body(script_of, viewer):
    assert "needs the lead role" in script_of(viewer).refusal("POST", "labels/", "{", status=403)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"verdicts": {', "line 1, column 15"),
        (b"[]", "must be a JSON object"),
        (b"null", "must be a JSON object"),
        (b'{"verdict": {}}', "verdict: Extra inputs"),
        (b'{"answer": "a", "answer": "b"}', "twice"),
        (b'{"answer": "\\u0000"}', "NUL"),
        (b'{"answer": "caf\xe9"}', "not valid UTF-8"),
        (b'{"annotation": Infinity}', "not a JSON number"),
        pytest.param(b"[" * 100_000, "nest deeper", id="deep"),
    ],
)
def test_a_malformed_body_stores_nothing(project, first, body, cause):
    image = make_image(project, marks=cat_and_dog())
    response = first.client.post(f"/api/v1/leases/{first.next()['lease']}/submit/", body, "application/json")
    status, code, message = error_of(response)
    assert (status, code) == (400, "refused")
    assert cause in message
    assert (state_of(image), image.reviews.count()) == ("unreviewed", 0)


@pytest.mark.parametrize(("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16")])
def test_a_body_may_be_a_file_as_windows_saves_it(api, mark, encoding):
    body = mark + '{\r\n"name": "café"\r\n}\r\n'.encode(encoding)
    assert api.client.generic("POST", LABELS, body, "application/json").json()["name"] == "café"


def test_a_chunked_body_is_not_taken_for_an_empty_one(project, first):
    image = make_image(project, marks=cat_and_dog())
    path = f"/api/v1/leases/{first.next()['lease']}/submit/"
    response = first.client.generic("POST", path, headers={"Transfer-Encoding": "chunked"})
    assert "Content-Length" in error_of(response)[2]
    assert not image.reviews.exists()


def test_a_body_of_another_type_or_too_large(api, settings):
    assert error_of(api.client.post(LABELS, {"name": "x"}))[:2] == (415, "unsupported_media_type")
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert error_of(api.send("POST", "labels/", {"name": "x" * 100}))[:2] == (413, "too_large")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("lable=cat", "lable: Extra inputs"),
        ("label=", "label:"),
        ("label=cat&label=dog", "given 2 times"),
        ("name=%00", "NUL"),
        ("min_score=nan", "min_score:"),
        ("finding=nothing", "finding"),
        ("limit=1001", "limit:"),
        ("cursor=7", "not from this list"),
    ],
)
def test_a_bad_query_is_refused_and_never_ignored(api, query, cause):
    assert cause in api.refusal("GET", f"images/?{query}")


def test_a_crash_gives_nothing_away(api, monkeypatch):
    monkeypatch.setattr(gallery_api, "count_states", lambda project: 1 / 0)
    api.client.raise_request_exception = False
    status, code, message = error_of(api.send("GET", "progress/"))
    assert (status, code) == (500, "server_error")
    assert "division" not in message
