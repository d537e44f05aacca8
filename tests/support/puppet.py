"""An AG-UI endpoint on its own origin, whose every byte the test decides."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "*, authorization",
    "Access-Control-Expose-Headers": "*",
}
END, DROP = object(), object()

STARTED = {"type": "RUN_STARTED", "threadId": "t", "runId": "r"}
FINISHED = {"type": "RUN_FINISHED", "threadId": "t", "runId": "r"}


def sse(*events):
    return "".join(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in events).encode()


def opening(name="m"):
    return {"type": "TEXT_MESSAGE_START", "messageId": name}


def delta(text, name="m"):
    return {"type": "TEXT_MESSAGE_CONTENT", "messageId": name, "delta": text}


def closing(name="m"):
    return {"type": "TEXT_MESSAGE_END", "messageId": name}


def said(text, name="m"):
    return [opening(name), delta(text, name), closing(name)]


def called(tool, arguments, name="c"):
    return [
        {"type": "TOOL_CALL_START", "toolCallId": name, "toolCallName": tool},
        {"type": "TOOL_CALL_ARGS", "toolCallId": name, "delta": json.dumps(arguments)},
        {"type": "TOOL_CALL_END", "toolCallId": name},
    ]


def returned(content, name="c"):
    return {
        "type": "TOOL_CALL_RESULT",
        "messageId": f"{name}-result",
        "toolCallId": name,
        "content": content,
    }


class Reply:
    """One response. It may be written before or after its request comes."""

    def __init__(self, status, headers):
        self.status, self.headers, self.pieces = status, headers, queue.Queue()

    def send(self, *events):
        return self.write(sse(*events))

    def write(self, data):
        self.pieces.put(data)
        return self

    def end(self):
        self.pieces.put(END)

    def drop(self):
        self.pieces.put(DROP)


class Puppet:
    def __init__(self):
        self.url = ""
        self.requests = []  # their JSON
        self.headers = []
        self.replies = queue.Queue()

    def reply(self, status=200, headers=None):
        """The response to the next request that has none yet."""
        reply = Reply(status, {**CORS, "Content-Type": "text/event-stream", **(headers or {})})
        self.replies.put(reply)
        return reply

    def run(self, *events, **finished):
        """A whole run of these events."""
        self.reply().send(STARTED, *events, {**FINISHED, **finished}).end()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()

    def do_OPTIONS(self):
        self.begin(204, CORS)

    def do_POST(self):
        puppet = self.server.puppet
        puppet.headers.append(self.headers)
        puppet.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.close_connection = True
        with suppress(ConnectionError, queue.Empty):
            reply = puppet.replies.get(timeout=60)
            framing = {"Transfer-Encoding": "chunked", "Connection": "close"}
            self.begin(reply.status, {**reply.headers, **framing})
            while (piece := reply.pieces.get(timeout=120)) not in (END, DROP):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if piece else b"")
            if piece is END:
                self.wfile.write(b"0\r\n\r\n")


@contextmanager
def serve_puppet():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.puppet = puppet = Puppet()
        puppet.url = f"http://127.0.0.1:{server.server_port}/agent"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield puppet
        server.shutdown()
