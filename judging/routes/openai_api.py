"""OpenAI, and servers that speak its API: vLLM, Ollama, llama.cpp, `transformers serve`."""

import base64
from typing import Any

import openai

from judging.routes.calls import Outcome, Reply, Request, http_failure, no_answer, wait_in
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
        wait, is_final = wait_in(error.response.headers), error.code == "insufficient_quota"
        raise http_failure(route, error.status_code, error.message, wait, is_final=is_final) from None
    except openai.APIConnectionError as error:
        raise no_answer(route, timed_out=isinstance(error, openai.APITimeoutError)) from None


def _chat(client: openai.OpenAI, route: Route, request: Request) -> Reply:
    urls = (f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}" for picture in request.pictures)
    content: list[Any] = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    # OpenAI's newer models refuse the old name of this limit, and some other servers know only that one.
    options: dict[str, Any] = {"max_tokens" if route.base_url else "max_completion_tokens": route.max_tokens}
    if request.schema:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    messages: list[Any] = [{"role": "user", "content": [*content, {"type": "text", "text": request.prompt}]}]
    response = client.chat.completions.create(model=route.model, messages=messages, **options)
    tokens = (response.usage.prompt_tokens, response.usage.completion_tokens) if response.usage else (0, 0)
    if not response.choices:
        return Reply("", Outcome.OK, *tokens)
    choice = response.choices[0]
    if choice.message.refusal:
        return Reply(choice.message.refusal, Outcome.REFUSED, *tokens)
    return Reply(choice.message.content or "", ENDINGS.get(choice.finish_reason, Outcome.OK), *tokens)


def _edit(client: openai.OpenAI, route: Route, request: Request) -> Reply:
    picture, mask = request.pictures
    response = client.images.edit(
        model=route.model,
        prompt=request.prompt,
        image=("image.png", picture, "image/png"),
        mask=("mask.png", mask, "image/png"),
    )
    tokens = (response.usage.input_tokens, response.usage.output_tokens) if response.usage else (0, 0)
    encoded = response.data[0].b64_json if response.data else None
    return Reply("", Outcome.OK, *tokens, picture=base64.b64decode(encoded) if encoded else None)
