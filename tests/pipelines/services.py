"""Stand-ins for the paid services, on loopback. Each refuses what the real one is documented to refuse."""

import base64
import email.parser
import io
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image, ImageOps

from tests.build import encoded

KEY = "the-secret-key"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 200
LARGEST_GRAMMAR = 6668  # bytes of schema, the least that others report Anthropic to refuse
EDIT_SIZES = (b"1024x1024", b"1536x1024", b"1024x1536")


@dataclass
class Answer:
    """`ending` is "stop", "length" or "refusal" for a reply, and otherwise a kind of error."""

    content: object = ""
    ending: str = "stop"
    delay: float = 0

    @property
    def text(self):
        return self.content if isinstance(self.content, str) else json.dumps(self.content)


@dataclass
class Seen:
    prompt: str
    pictures: list
    schema: dict | None = None
    time: float = field(default_factory=time.monotonic)


def nodes(schema):
    yield schema
    for inner in (
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", []),
        *filter(None, [schema.get("items")]),
    ):
        yield from nodes(inner)


class Refusal(Exception):
    """An error that the real service gives, and that Truemark has to cope with."""


def picture(data):
    return Image.open(io.BytesIO(base64.urlsafe_b64decode(data + "==")))


def openai_chat(headers, body, answer):
    assert headers["Authorization"] in (f"Bearer {KEY}", "Bearer none"), "wrong key"
    if body["model"] == "reasoning" and "max_tokens" in body:
        raise Refusal("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if body["model"] == "plain" and "response_format" in body:
        raise Refusal("'response_format' of type 'json_schema' is not supported with this model.")
    parts, wanted = body["messages"][0]["content"], body.get("response_format", {}).get("json_schema")
    for node in nodes(wanted["schema"]) if wanted else []:
        assert wanted["strict"]
        assert not node.keys() & {"allOf", "not"}
        if node.get("type") == "object":
            assert (node["additionalProperties"], set(node["required"])) == (False, set(node["properties"]))
    pictures = [picture(part["image_url"]["url"].partition(",")[2]) for part in parts[:-1]]
    refuses = answer.ending == "refusal"
    message = {
        "role": "assistant",
        "content": None if refuses else answer.text,
        "refusal": answer.text if refuses else None,
    }
    reply = {
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if answer.ending == "length" else "stop"}
        ],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    }
    errors = {
        "limit": (429, {"retry-after-ms": "700", "retry-after": "1"}, {"error": {"code": "rate_limit_exceeded"}}),
        "broke": (429, {}, {"error": {"code": "insufficient_quota"}}),
        "no credit": (429, {}, {"error": {"code": "credit_balance_exhausted"}}),
        "capped": (429, {"retry-after": "60"}, {"error": {"code": "project_spend_limit_exceeded"}}),
        "overload": (503, {}, {"error": {}}),
        "key": (401, {}, {"error": {"message": f"Incorrect key {KEY}"}}),
    }
    return Seen(parts[-1]["text"], pictures, wanted and wanted["schema"]), errors.get(answer.ending, (200, {}, reply))


def anthropic_messages(headers, body, answer):
    assert headers["x-api-key"] == KEY or headers["Authorization"] == f"Bearer {KEY}", "wrong key"
    parts, schema = body["messages"][0]["content"], body.get("output_config", {}).get("format", {}).get("schema", {})
    if len(json.dumps(schema, separators=(",", ":"))) >= LARGEST_GRAMMAR:
        raise Refusal("The compiled grammar is too large, which would cause performance issues.")
    assert sum("anyOf" in node for node in nodes(schema)) <= 16, "too many unions"
    assert not any(node.keys() & {"minimum", "maximum", "minItems", "maxItems"} for node in nodes(schema)), "bounds"
    pictures = [picture(part["source"]["data"]) for part in parts[:-1]]
    assert all(max(one.size) <= 1568 for one in pictures), "it would be shrunk, and pixel answers would drift"
    reply = {
        "type": "message",
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(answer.ending, "end_turn"),
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }
    errors = {
        "limit": (429, {"retry-after": "0.7"}, {"error": {}}),
        "broke": (429, {}, {"error": {}}),
        "no credit": (400, {}, {"error": {"message": "Your credit balance is too low to access the Anthropic API."}}),
        "capped": (400, {}, {"error": {"message": "You have reached your specified API usage limits."}}),
        "overload": (529, {}, {"error": {}}),
        "key": (401, {}, {"error": {"message": f"Incorrect key {KEY}"}}),
    }
    return Seen(parts[-1]["text"], pictures, schema or None), errors.get(answer.ending, (200, {}, reply))


def gemini_generate(headers, body, answer):
    assert headers["x-goog-api-key"] == KEY, "wrong key"
    parts, config = body["contents"][0]["parts"], body["generationConfig"]
    assert config["responseMimeType"] == "application/json"
    assert not any(node.keys() & {"pattern", "const"} for node in nodes(config["responseJsonSchema"]))
    for node in nodes(config["responseJsonSchema"]):
        holds_objects = any(one.get("type") == "object" for one in nodes(node.get("items", {})))
        assert not (holds_objects and node.get("maxItems", 0) > 8), "too many states"
    ending = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(answer.ending, "STOP")
    reply = {
        "candidates": [{"content": {"parts": [{"text": answer.text}]}, "finishReason": ending}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": 150, "thoughtsTokenCount": 50},
    }
    errors = {
        "limit": (429, {}, {"error": {"details": [{"retryDelay": "0.7s"}]}}),
        "broke": (403, {}, {"error": {"message": "billing is off"}}),
        "no credit": (402, {}, {"error": {"message": "no credits are left"}}),
        "capped": (429, {}, {"error": {"message": "Your project has exceeded its monthly spending cap."}}),
        "overload": (503, {}, {"error": {}}),
        "key": (400, {}, {"error": {"message": f"Bad key {KEY}", "details": [{"reason": "API_KEY_INVALID"}]}}),
    }
    pictures = [picture(part["inlineData"]["data"]) for part in parts[:-1]]
    return Seen(parts[-1]["text"], pictures, config["responseJsonSchema"]), errors.get(answer.ending, (200, {}, reply))


def openai_edit(headers, body, answer):
    """Repaints the whole picture, at the size asked for or else as a square. With no colour, it only inverts it."""
    form = email.parser.BytesParser().parsebytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
    parts = {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
        for part in form.get_payload()
    }
    image, mask = (Image.open(io.BytesIO(parts[name])) for name in ("image", "mask"))
    assert (mask.format, mask.mode, mask.size) == ("PNG", "RGBA", image.size)
    assert len(parts["mask"]) < 4 * 2**20
    assert parts.get("size", EDIT_SIZES[0]) in EDIT_SIZES
    size = tuple(map(int, parts.get("size", EDIT_SIZES[0]).split(b"x")))
    edited = Image.new("RGB", size, answer.content) if answer.content else ImageOps.invert(ImageOps.pad(image, size))
    result = base64.b64encode(encoded(edited)).decode()
    return Seen(parts["prompt"].decode(), [image, mask]), (200, {}, {"data": [{"b64_json": result}]})


ENDPOINTS = {
    "completions": openai_chat,
    "messages": anthropic_messages,
    "generateContent": gemini_generate,
    "edits": openai_edit,
}


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.seen, self.complaints, self.refusals, self.bodies = [], [], [], [], []
        self.lock, self.running, self.most_at_once = threading.Lock(), 0, 0

    def will(self, *answers):
        """Gives these in order, and then the last for ever."""
        self.answers = [answer if isinstance(answer, Answer) else Answer(answer) for answer in answers]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        with service.lock:
            answer, unused = service.answers[0], list(service.answers)
            service.answers = service.answers[1:] or service.answers
            service.bodies.append(body)
            service.running += 1
            service.most_at_once = max(service.most_at_once, service.running)
        endpoint = next(handler for name, handler in ENDPOINTS.items() if self.path.endswith(name))
        try:
            seen, (status, headers, reply) = endpoint(
                self.headers, body if endpoint is openai_edit else json.loads(body), answer
            )
            service.seen.append(seen)
        except Refusal as refusal:
            service.refusals.append(str(refusal))
            service.answers, status, headers, reply = unused, 400, {}, {"error": {"message": str(refusal)}}
        except (AssertionError, KeyError) as complaint:
            service.complaints.append(repr(complaint))
            status, headers, reply = 400, {}, {"error": {"message": repr(complaint)}}
        time.sleep(answer.delay)
        with service.lock:
            service.running -= 1
        if answer.ending == "drop":
            return
        data = json.dumps(reply).encode()
        if answer.ending in ("text/html", "application/json"):  # some other server's answer
            data, headers = answer.text.encode(), {"Content-Type": answer.ending}
        with suppress(ConnectionError):  # the client has timed out
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def routes_to(service):
    """A routes.toml. Each good call costs $0.004."""
    common = f'model = "m"\nbase_url = "{service.url}"\nkey_env = "TEST_KEY"\nconcurrency = 2\n'
    common += "price_input = 2\nprice_output = 10\nmax_tokens = 400\n"
    kinds = {name: f'kind = "{name}"' for name in ("openai", "anthropic", "gemini", "openai-edit")}
    kinds |= {f"slow-{name}": f'kind = "{name}"\ntimeout = 0.3' for name in ("openai", "anthropic", "gemini")}
    kinds["openai"] += '\ndialect = "strict"'
    kinds["qwen3"] = 'kind = "openai"\ncoordinates = "xy-1000"'
    kinds["qwen2"] = 'kind = "openai"\ncoordinates = "pixels"\nimage_multiple = 28'
    return "\n".join(f"[{name}]\n{settings}\n{common}" for name, settings in kinds.items())
