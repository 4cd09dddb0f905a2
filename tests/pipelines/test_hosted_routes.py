"""The providers' real SDKs, against stand-ins for their servers."""

import email.utils
import json
import time

import pytest
from PIL import Image

from judging.errors import Refused, RouteUnavailable
from judging.routes.calls import CallFailed, TryLater, wait_in
from judging.routes.config import load_routes
from judging.routes.dialects import record
from judging.routes.model import Model
from judging.steps.annotate import annotate
from judging.steps.inventory import take_inventory
from judging.steps.probe import probe
from judging.strap.convert import marks_to_inventory
from tests.build import street_inventory
from tests.pipelines.services import KEY, Answer

PROVIDERS = ["openai", "anthropic", "gemini"]
WIDE = Image.new("RGB", (800, 500), "teal")
CAT = {"label": "cat", "shape": "box", "cells": ["B3", "D6"], "tag": ""}


def find(model, picture=WIDE, **options):
    return annotate(model, [picture], "Mark the cats.", **options)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_whole_inventory_comes_back_in_our_frame(service, model, provider):
    reply = street_inventory()
    for place in (entry["location"] for entry in reply["objects"]):
        for key, numbers in place.items():
            if provider == "anthropic":
                place[key] = [value * (800, 500)[index % 2] for index, value in enumerate(numbers)]
            elif provider == "gemini":
                place[key] = [numbers[index ^ 1] * 1000 for index in range(len(numbers))]
    service.will(reply)

    def rounded(document):
        return json.loads(json.dumps(document), parse_float=lambda text: round(float(text), 6))

    assert rounded(marks_to_inventory(*take_inventory(model(provider), WIDE)).model_dump()) == rounded(
        street_inventory()
    )


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("answer", "outcome", "calls"),
    [
        (Answer("I cannot help.", "refusal"), "refused", 1),
        (Answer(json.dumps({"marks": [CAT, CAT]})[:-30], "length"), "cut off", 1),
        (Answer(json.dumps({"marks": [CAT, CAT]})[:-30]), "invalid", 3),
        (Answer(" "), "empty", 1),
    ],
)
def test_the_four_failures_stay_distinct_and_never_give_half_a_list(service, model, provider, answer, outcome, calls):
    service.will(answer)
    with pytest.raises(CallFailed) as failure:
        find(model(provider))
    assert (failure.value.outcome, len(service.seen)) == (outcome, calls)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("answer", "outcome", "wait"),
    [
        (Answer(ending="limit"), "rate limited", 0.7),
        (Answer(ending="overload"), "error", None),
        (Answer(delay=1), "timed out", None),
        (Answer(ending="drop"), "dropped", None),
    ],
)
def test_a_passing_trouble_is_reported_once_with_its_wait(service, model, provider, answer, outcome, wait):
    service.will(answer)
    with pytest.raises(TryLater) as setback:
        find(model(f"slow-{provider}" if answer.delay else provider))
    assert (setback.value.outcome, setback.value.seconds) == (outcome, pytest.approx(wait))
    assert len(service.seen) <= 1, "the SDK must not retry by itself"


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("ending", ["broke", "no credit", "capped", "key"])
def test_no_credit_and_a_bad_key_are_final_and_the_key_is_not_repeated(service, model, provider, ending):
    service.will(Answer(ending=ending))
    with pytest.raises(RouteUnavailable, match="Check its key") as failure:
        find(model(provider))
    assert KEY not in str(failure.value)


def test_a_wait_may_be_given_as_a_date():
    assert wait_in({"retry-after": email.utils.formatdate(time.time() + 100)}) == pytest.approx(100, abs=5)


def test_an_invalid_reply_is_tried_again_with_its_errors(service, model):
    service.will({"marks": [CAT | {"severity": "huge"}]}, {"marks": [CAT | {"severity": "major"}]})
    [mark] = find(model(), shapes=["box"], fields={"severity": ["minor", "major"]})
    assert (mark.box, mark.extra) == ((0.1, 0.2, 0.4, 0.6), {"severity": "major"})
    assert "'huge' is not one of" in service.seen[1].prompt


def test_prose_before_fenced_json_is_read(service, model):
    service.will(f"Sure {{thing}}! Here it is:\n```json\n{json.dumps({'marks': [CAT]})}\n```\nAnything else?")
    assert [mark.label for mark in find(model())] == ["cat"]


@pytest.mark.parametrize(
    ("route", "key", "expected"), [("gemini", "box_2d", (0.2, 0.1, 0.4, 0.3)), ("qwen3", "box", (0.1, 0.2, 0.3, 0.4))]
)
def test_the_same_numbers_are_read_by_each_routes_own_convention(service, model, route, key, expected):
    service.will({"marks": [{"label": "cat", "shape": "box", key: [100, 200, 300, 400], "tag": ""}]})
    assert find(model(route), grounding="native")[0].box == expected
    assert ('"additionalProperties"' in service.seen[0].prompt) == (route == "qwen3"), "llama.cpp shows no schema"


def test_pixels_of_a_resized_picture_do_not_drift(service, model):
    service.will({"marks": [{"label": "cat", "shape": "box", "box": [294, 518, 588, 1036], "tag": ""}]})
    assert find(model("qwen2"), Image.new("RGB", (1080, 1920)), grounding="native")[0].box == (0.5, 0.5, 1, 1)
    assert service.seen[0].pictures[0].size == (588, 1036)


def test_reversed_corners_are_put_in_order_and_a_box_far_outside_is_not_taken(service, model):
    mark = {"label": "cat", "shape": "box", "tag": ""}
    service.will({"marks": [mark | {"box": [0, 0, 150, 1]}]}, {"marks": [mark | {"box": [0.6, 1.004, 0.4, 0.7]}]})
    [cat] = find(model(), grounding="native")
    assert (cat.box, cat.extra) == ((0.4, 0.7, 0.6, 1), {"repaired": "the corners were reversed"})


def test_a_grid_is_drawn_and_its_cells_give_every_shape(service, model):
    shapes = {"point": ["A1"], "line": ["A1", "J1"], "polygon": ["A1", "J1", "J10"]}
    entries = [{"label": "x", "shape": shape, "cells": cells, "tag": "t"} for shape, cells in shapes.items()]
    service.will({"marks": [*entries, {"label": "dark", "shape": "note", "tag": ""}]})
    corners = ((0.05, 0.05), (0.95, 0.05), (0.95, 0.95))
    assert [mark.points for mark in find(model())] == [corners[:1], corners[:2], corners, ()]
    assert len(service.seen[0].pictures[0].getcolors(10**6)) > 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a\n", "line 1"),
        ('[a]\nmodel = "m"', "needs a `kind`"),
        ('[a]\nkind = "openai"\nmodel = "m"\napi_key = "sk-123"', "api_key: Extra"),
        ('[a]\nkind = "openai"\nmodel = "m"\nkey_env = "sk-123"', "key_env"),
        ('model = "m"', "outside any route"),
        ('[a]\nkind = "opnai"\nmodel = "m"', "not “opnai”"),
        ('[a]\nkind = "learned"\nmodel = "m"', "needs a `kind`"),
        ('[learned]\nkind = "openai"\nmodel = "m"', "is kept for"),
    ],
)
def test_a_mistake_in_the_routes_file_is_named_and_shows_no_key(routes_file, text, cause):
    routes_file.write_text(text)
    with pytest.raises(Refused, match=rf"routes\.toml.*{cause}") as refusal:
        load_routes(routes_file)
    assert "sk-123" not in str(refusal.value)


def test_a_providers_key_goes_to_no_other_server_unasked(routes_file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    text = "".join(f'[{name}]\r\nkind = "openai"\r\nmodel = "m"\r\n' for name in ("theirs", "own"))
    text += 'base_url = "http://127.0.0.1:1"'
    routes_file.write_text(text, encoding="utf-8-sig", newline="")
    assert [load_routes(routes_file)[name].key() for name in ("own", "theirs")] == ["none", KEY]


def changed(model, /, **settings):
    return Model(model.route.model_copy(update=settings))


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    "answer",
    [Answer("<html>Sign in", "text/html"), Answer("<html>", "application/json"), Answer({"ok": 1}, "application/json")],
)
def test_an_answer_from_something_else_than_the_api_is_final_and_names_the_address(service, model, provider, answer):
    service.will(answer)
    with pytest.raises(RouteUnavailable, match=f"{service.url} answered, but not as"):
        find(model(provider))
    assert len(service.seen) == 1


def test_optional_text_is_asked_of_anthropic_as_text_that_may_be_empty(service, model):
    service.will({"note": ""})
    schema = record(note={"anyOf": [{"type": "string"}, {"type": "null"}]})
    assert model("anthropic").ask("Any note?", [WIDE], schema, dict) == {"note": None}


def test_a_service_that_takes_no_schema_is_given_each_in_the_prompt_after_one_refusal(service, model):
    service.will({"marks": [CAT]}, {"colour": "teal"})
    plain = changed(model(), model="plain")
    assert (find(plain)[0].label, plain.ask("?", [WIDE], record(colour={}), dict)) == ("cat", {"colour": "teal"})
    assert (len(service.refusals), ['"required"' in seen.prompt for seen in service.seen]) == (1, [True, True])


def test_a_server_of_ones_own_shows_the_model_each_fields_description(service, routes_file):
    routes_file.write_text(f'[vllm]\nkind = "openai"\nmodel = "m"\nbase_url = "{service.url}/v1"\nkey_env = "TEST_KEY"')
    service.will({"colour": "teal"})
    schema = record(colour={"type": "string", "description": "of the largest area"})
    Model(load_routes(routes_file)["vllm"]).ask("Look.", [WIDE], schema, dict)
    assert "of the largest area" in service.seen[0].prompt
    assert service.seen[0].schema is not None


def test_a_routes_test_sends_the_real_schemas_and_says_what_came_of_each(service, model):
    service.will({"colour": "red"}, {"marks": []}, "junk")
    said = probe(changed(model("anthropic"), tries=1))
    assert ("it gave marks" in said, "NOT give a STRAP inventory" in said, "refuses large schemas" in said) == (
        True,
    ) * 3
    assert (len(service.refusals), len(service.seen)) == (1, 5)


def test_a_long_list_of_objects_is_bounded_in_words_for_gemini_and_checked_here(service, model):
    service.will({"things": [{}] * 129}, {"things": [{}]})
    schema = record(things={"type": "array", "items": record(), "maxItems": 128})
    assert model("gemini").ask("List them.", [WIDE], schema, dict) == {"things": [{}]}
    assert "128" in service.seen[0].schema["properties"]["things"]["description"]


def test_a_reasoning_model_behind_another_address_says_what_to_set_and_then_works(service, model):
    service.will({"marks": []})
    with pytest.raises(RouteUnavailable, match="max_tokens_name"):
        find(changed(model(), model="reasoning"))
    assert find(changed(model(), model="reasoning", max_tokens_name="max_completion_tokens")) == []


@pytest.mark.parametrize(
    ("provider", "sent"),
    [("openai", '"reasoning_effort": "low"'), ("anthropic", '"effort": "low"'), ("gemini", 'evel": "LOW"')],
)
def test_the_effort_of_reasoning_can_be_set(service, model, provider, sent):
    service.will({"marks": []})
    find(changed(model(provider), model="reasoning", reasoning_effort="low"))
    assert sent in json.dumps(json.loads(service.bodies[0]))
