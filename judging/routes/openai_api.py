"""OpenAI, and servers that speak its API: vLLM, Ollama, llama.cpp, `transformers serve`."""

import base64
import io
import json
from typing import Any

import openai
from PIL import Image

from judging.routes.calls import Outcome, Reply, Request, http_failure, not_the_api, transport_failure, wait_in
from judging.routes.config import Route

ENDINGS = {"length": Outcome.CUT_OFF, "content_filter": Outcome.REFUSED}


def send(route: Route, request: Request) -> Reply:
    client = openai.OpenAI(api_key=route.key(), base_url=route.base_url, timeout=route.timeout, max_retries=0)
    try:
        with client:
            return (_edit if request.task == "edit" else _chat)(client, route, request)
    except openai.APIStatusError as error:
        if error.code in ("moderation_blocked", "content_policy_violation"):
            return Reply(error.message, Outcome.REFUSED)
        detail = f"{error.message} ({error.code})" if error.code else error.message
        raise http_failure(route, error.status_code, detail, wait_in(error.response.headers)) from None
    except openai.APIConnectionError as error:
        raise transport_failure(route, error) from None
    except json.JSONDecodeError:
        raise not_the_api(route) from None


def _chat(client: openai.OpenAI, route: Route, request: Request) -> Reply:
    urls = (f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}" for picture in request.pictures)
    content: list[Any] = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    # OpenAI's newer models refuse the old name of this limit, and some other servers know only that one.
    is_old = route.base_url and not route.reasoning_effort
    limit = route.max_tokens_name or ("max_tokens" if is_old else "max_completion_tokens")
    options: dict[str, Any] = {limit: route.max_tokens} | route.model_dump(
        include={"reasoning_effort"}, exclude_none=True
    )
    if request.schema:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    messages: list[Any] = [{"role": "user", "content": [*content, {"type": "text", "text": request.prompt}]}]
    response = client.chat.completions.create(model=route.model, messages=messages, **options)
    if not isinstance(getattr(response, "choices", None), list):  # the SDK passes on whatever came with status 200
        raise not_the_api(route)
    tokens = (response.usage.prompt_tokens, response.usage.completion_tokens) if response.usage else (0, 0)
    if not response.choices:
        return Reply("", Outcome.OK, *tokens)
    choice = response.choices[0]
    if choice.message.refusal:
        return Reply(choice.message.refusal, Outcome.REFUSED, *tokens)
    return Reply(choice.message.content or "", ENDINGS.get(choice.finish_reason, Outcome.OK), *tokens)


def _edit(client: openai.OpenAI, route: Route, request: Request) -> Reply:
    picture, mask = request.pictures
    size = Image.open(io.BytesIO(picture)).size
    response = client.images.edit(
        model=route.model,
        prompt=request.prompt,
        image=("image.png", picture, "image/png"),
        mask=("mask.png", mask, "image/png"),
        size="{}x{}".format(*size) if size in route.edit_sizes else openai.omit,
    )
    if not isinstance(getattr(response, "data", None), list):
        raise not_the_api(route)
    tokens = (response.usage.input_tokens, response.usage.output_tokens) if response.usage else (0, 0)
    encoded = response.data[0].b64_json if response.data else None
    return Reply("", Outcome.OK, *tokens, picture=base64.b64decode(encoded) if encoded else None)
