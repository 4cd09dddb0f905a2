"""A vision-language model in this process. llguidance holds its decoding to the schema."""

import functools
import io
from typing import Any

import llguidance
import llguidance.hf
import torch
from PIL import Image

from judging.routes.calls import Outcome, Reply, Request
from judging.routes.config import Route
from judging.routes.dialects import Schema, map_inner
from judging.routes.loading import is_halved, load_pretrained

MAX_TEXT = 200  # characters; a small model would otherwise ramble in a string until it is cut off


def send(route: Route, request: Request) -> Reply:
    processor, model = load(route)
    pictures = [Image.open(io.BytesIO(picture)) for picture in request.pictures]
    content = [*({"type": "image"} for _ in pictures), {"type": "text", "text": request.prompt}]
    text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    # Pictures are already at the route's size. Tiling would enlarge them and cost 17 times as much.
    options = {"do_image_splitting": False} if hasattr(processor.image_processor, "do_image_splitting") else {}
    inputs = processor(text=text, images=pictures or None, return_tensors="pt", **options).to(model.device, model.dtype)
    length = inputs["input_ids"].shape[1]
    with torch.inference_mode():
        if request.task == "yes-no":
            chance = _chance_of_yes(processor.tokenizer, model(**inputs, logits_to_keep=1).logits)
            return Reply(str(chance), Outcome.OK, length, 1)
        guides = [_Guide(route, request.schema, length)] if request.schema else []
        limits = {"max_new_tokens": route.max_tokens, "max_time": route.timeout}
        tokens = model.generate(**inputs, **limits, do_sample=False, logits_processor=guides)[0, length:].tolist()
    unfinished = Outcome.CUT_OFF if len(tokens) >= route.max_tokens else Outcome.TIMED_OUT
    outcome = Outcome.OK if tokens[-1] in _end_tokens(model) else unfinished
    return Reply(processor.decode(tokens, skip_special_tokens=True), outcome, length, len(tokens))


def _chance_of_yes(tokenizer: Any, logits: Any) -> float:
    def weight(word: str) -> Any:
        forms = (word, word.title(), f" {word}", f" {word.title()}")
        tokens = {tokenizer.encode(form, add_special_tokens=False)[0] for form in forms}
        return logits[0, -1, list(tokens)].float().logsumexp(0)

    return round(float((weight("yes") - weight("no")).sigmoid()), 6)


class _Guide:
    """A logits processor that forbids every token that would leave the schema."""

    def __init__(self, route: Route, schema: Schema, prompt_length: int) -> None:
        grammar = llguidance.LLMatcher.grammar_from_json_schema(
            _bounded(schema), defaults={"whitespace_flexible": False}
        )
        self.matcher = llguidance.LLMatcher(_vocabulary(route), grammar)
        self.seen = prompt_length

    def __call__(self, tokens: Any, scores: Any) -> Any:
        self.matcher.consume_tokens(tokens[0, self.seen :].tolist())
        self.seen = tokens.shape[1]
        allowed = torch.frombuffer(bytearray(self.matcher.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: scores.shape[-1]].to(scores.device) == 0, -torch.inf)


def _bounded(schema: Schema) -> Schema:
    limit = {"maxLength": MAX_TEXT} if schema.get("type") == "string" and "enum" not in schema else {}
    return limit | map_inner(schema, _bounded)


def _end_tokens(model: Any) -> list[int]:
    ends = model.generation_config.eos_token_id
    return list(ends) if isinstance(ends, list) else [ends]


@functools.lru_cache(maxsize=1)
def _vocabulary(route: Route) -> llguidance.LLTokenizer:
    processor, model = load(route)
    size = max(model.config.get_text_config().vocab_size, len(processor.tokenizer))
    return llguidance.hf.from_tokenizer(processor.tokenizer, size, _end_tokens(model))


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    dtype = torch.bfloat16 if is_halved(route) else torch.float32
    return load_pretrained(route, "AutoProcessor", "AutoModelForImageTextToText", dtype)
