"""Anthropic's own API. Its OpenAI-style endpoint ignores schemas."""

import base64
import json
from typing import Any

import anthropic

from judging.routes.calls import Outcome, Reply, Request, http_failure, not_the_api, transport_failure, wait_in
from judging.routes.config import Route

ENDINGS = {"max_tokens": Outcome.CUT_OFF, "model_context_window_exceeded": Outcome.CUT_OFF, "refusal": Outcome.REFUSED}


def send(route: Route, request: Request) -> Reply:
    encoded = (base64.b64encode(picture).decode() for picture in request.pictures)
    content = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}} for data in encoded
    ]
    messages: list[Any] = [{"role": "user", "content": [*content, {"type": "text", "text": request.prompt}]}]
    output: dict[str, Any] = {"effort": route.reasoning_effort} if route.reasoning_effort else {}
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": request.schema}
    options: dict[str, Any] = {"output_config": output} if output else {}
    try:
        with anthropic.Anthropic(
            api_key=route.key(), base_url=route.base_url, timeout=route.timeout, max_retries=0
        ) as client:
            response = client.messages.create(
                model=route.model, max_tokens=route.max_tokens, messages=messages, **options
            )
    except anthropic.APIStatusError as error:
        wait = wait_in(error.response.headers)
        # A 429 that names no wait is the spend cap.
        raise http_failure(route, error.status_code, error.message, wait, is_final=wait is None) from None
    except anthropic.APIConnectionError as error:
        raise transport_failure(route, error) from None
    except json.JSONDecodeError:
        raise not_the_api(route) from None
    if not isinstance(getattr(response, "content", None), list):  # the SDK passes on whatever came with status 200
        raise not_the_api(route)
    text = "".join(block.text for block in response.content if block.type == "text")
    return Reply(
        text, ENDINGS.get(response.stop_reason, Outcome.OK), response.usage.input_tokens, response.usage.output_tokens
    )
