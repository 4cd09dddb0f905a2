"""Google's Gemini API."""

import json
import re

from google import genai
from google.genai import errors, types

from judging.routes.calls import Outcome, Reply, Request, http_failure, not_the_api, transport_failure
from judging.routes.config import Route

ENDINGS = {None: Outcome.OK, types.FinishReason.STOP: Outcome.OK, types.FinishReason.MAX_TOKENS: Outcome.CUT_OFF}


def send(route: Route, request: Request) -> Reply:
    once = types.HttpRetryOptions(attempts=1)
    http = types.HttpOptions(base_url=route.base_url, timeout=round(route.timeout * 1000), retry_options=once)
    parts = [types.Part.from_bytes(data=picture, mime_type="image/jpeg") for picture in request.pictures]
    content = types.Content(role="user", parts=[*parts, types.Part.from_text(text=request.prompt)])
    effort = route.reasoning_effort
    config = types.GenerateContentConfig(
        response_mime_type="application/json",
        response_json_schema=request.schema,
        max_output_tokens=route.max_tokens,
        thinking_config=types.ThinkingConfig(thinking_level=types.ThinkingLevel(effort)) if effort else None,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    try:
        with genai.Client(api_key=route.key(), vertexai=False, http_options=http) as client:
            response = client.models.generate_content(model=route.model, contents=content, config=config)
    except errors.APIError as error:
        delay = re.search(r"retryDelay\W+([\d.]+)s", str(error.details))
        status = 401 if "API_KEY_INVALID" in str(error.details) else error.code
        raise http_failure(route, status, error.message or "", float(delay[1]) if delay else None) from None
    except (json.JSONDecodeError, errors.UnknownApiResponseError):
        raise not_the_api(route) from None
    except Exception as error:
        # The SDK lets through the errors of whichever HTTP library it found.
        if not any(kind.__name__ == "TransportError" for kind in type(error).__mro__):
            raise
        raise transport_failure(route, error) from None
    if not (response.candidates or response.prompt_feedback or response.usage_metadata):
        raise not_the_api(route)
    return _reply(response)


def _reply(response: types.GenerateContentResponse) -> Reply:
    usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    tokens = usage.prompt_token_count or 0, (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply(response.prompt_feedback.block_reason.name, Outcome.REFUSED, *tokens)
    ending = response.candidates[0].finish_reason if response.candidates else None
    if ending and ending not in ENDINGS:
        return Reply(response.text or ending.name, Outcome.REFUSED, *tokens)
    return Reply(response.text or "", ENDINGS[ending], *tokens)
