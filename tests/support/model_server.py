"""A chat-completions server that plays what a test gives it."""

import asyncio
import json
import threading
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import JSONResponse, StreamingResponse

from support.servers import serve_asgi

STALL = object()  # only keep-alive comments from here on


def says(text):
    return {"delta": {"content": text}}


def calls(name, id="call_1", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "delta": {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
    }


def ends(reason="stop"):
    return {"delta": {}, "finish_reason": reason}


class ModelServer:
    """Each of `answers` is a list of choices to stream, or an HTTP status. Once they are used up,
    it repeats the last message."""

    def __init__(self):
        self.answers, self.requests = [], []
        self.hung_up = threading.Event()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        self.requests.append(body := await Request(scope, receive).json())
        echo = [says(f"Heard: {body['messages'][-1]['content']}"), ends()]
        answer = self.answers.pop(0) if self.answers else echo
        if isinstance(answer, int):
            response = JSONResponse({"error": {"message": "Bad key sk-12***89"}}, answer)
        else:
            response = StreamingResponse(self._stream(answer), media_type="text/event-stream")
        await response(scope, receive, send)

    async def _stream(self, choices):
        try:
            for choice in choices:
                while choice is STALL:
                    yield ": keep-alive\n\n"
                    await asyncio.sleep(0.02)
                chunk = {
                    "id": "c",
                    "created": 1,
                    "model": "/weights.gguf",
                    "choices": [{"index": 0, **choice}],
                }
                yield f"data: {json.dumps(chunk)}\n\n"
            yield "data: [DONE]\n\n"
        finally:
            if STALL in choices:
                self.hung_up.set()


@contextmanager
def serve_model():
    server = ModelServer()
    with serve_asgi(server) as url:
        server.env = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "sk-123456789"}
        yield server
