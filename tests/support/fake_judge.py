"""An OpenAI-compatible server on loopback that counts requests and answers any of evalcore's schemas.

    with FakeJudge().named_in_environment(monkeypatch) as judge:
        assert judge.calls == 0

`python -m tests.support.fake_judge [LATENCY]` serves one in a process of its own, and prints its URL.
"""

import json
import re
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import log

MODEL = "fake-judge"


@dataclass
class Request:
    number: int  # From 1.
    body: dict
    headers: dict
    path: str = ""

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def strict(self):
        return "1 for yes" in self.prompt


@dataclass
class Response:
    body: object = ""  # JSON, text, or an iterator of bytes that is sent as it comes.
    status: int = 200
    headers: dict = field(default_factory=dict)


DROP = Response(status=0)  # Close the connection without a word.


def error(status, message, code=None, headers=None):
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


def completion(content, *, finish_reason="stop", refusal=None, tokens=None, **other_fields):
    """`tokens` is a list of (text, {alternative: probability})."""
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message, "logprobs": None}
    if tokens:
        choice["logprobs"] = {"content": [_token(text, odds) for text, odds in tokens]}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Response(
        {
            "id": "fake",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL,
            "choices": [choice],
            "usage": usage,
        }
        | other_fields
    )


def _token(text, odds):
    alternatives = [{"token": other, "logprob": log(chance)} for other, chance in odds.items()]
    return {"token": text, "logprob": log(odds.get(text, 1)), "top_logprobs": alternatives}


def invent(schema, seed, root=None):
    """A value that fits the schema, and that the seed decides."""
    root = root or schema
    if "$ref" in schema:
        return invent(root["$defs"][schema["$ref"].rpartition("/")[2]], seed, root)
    if "anyOf" in schema:
        return invent(schema["anyOf"][0], seed, root)
    pick = zlib.crc32(seed.encode())
    if "enum" in schema:
        return schema["enum"][pick % len(schema["enum"])]
    match schema["type"]:
        case "object":
            return {name: invent(part, seed + name, root) for name, part in schema["properties"].items()}
        case "array":
            return [invent(schema["items"], f"{seed}{at}", root) for at in range(schema.get("maxItems", 2))]
        case "integer" | "number":
            grades = range(schema.get("minimum", 0), schema.get("maximum", 10) + 1)
            return grades[pick % len(grades)]
    return f"Invented text {pick % 10_000}."


def any_answer(request):
    """The same for the same prompt. With no schema to go by, it is a G-Eval answer."""
    grade = {"type": "integer", "minimum": 0, "maximum": 1 if request.strict else 10}
    fallback = {"type": "object", "properties": {"score": grade, "reason": {"type": "string"}}}
    return invent(request.schema or fallback, request.prompt)


class FakeJudge:
    """`respond(request)` gives the reply's fields or text, a whole Response, or None for any answer."""

    def __init__(self, respond=None, latency=0.0):
        self.respond = respond or (lambda request: None)
        self.latency = latency
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.judge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "fake-key", "JUDGE_MODEL": MODEL}

    @property
    def calls(self):
        return len(self.requests)

    def named_in_environment(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        return self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def route(self, method, path, headers, content):
        if (method, path.partition("?")[0].endswith("/chat/completions")) != ("POST", True):
            return error(404, "There is nothing at this address.")
        with self._lock:
            request = Request(self.calls + 1, json.loads(content), headers, path)
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.latency)
        try:
            return self.reply_to(request)
        finally:
            with self._lock:
                self._at_once -= 1

    def reply_to(self, request):
        given = self.respond(request)
        if isinstance(given, Response):
            return given
        given = any_answer(request) if given is None else given
        text = given if isinstance(given, str) else json.dumps(given)
        pieces = re.findall(r"\d+|\D+", text) if request.body.get("logprobs") else []
        return completion(text, tokens=[(piece, {piece: 1.0}) for piece in pieces])


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # The client gave up, or was killed.
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.judge.route(self.command, self.path, headers, content)
        if response is DROP:
            self.close_connection = True
            return
        chunks = response.body
        headers = {"Connection": "close"}
        if not isinstance(chunks, Iterator):
            is_text = isinstance(response.body, str)
            chunks = [(response.body if is_text else json.dumps(response.body)).encode()]
            headers = {
                "Content-Type": "text/html" if is_text else "application/json",
                "Content-Length": len(chunks[0]),
            }
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.writelines(chunks)

    do_GET = do_POST

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with FakeJudge(latency=float(sys.argv[1]) if sys.argv[1:] else 0.0) as served:
        print(served.url, flush=True)
        threading.Event().wait()
