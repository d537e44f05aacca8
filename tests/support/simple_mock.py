"""A third party's back end in the simple dialect, on its own origin. It shares no code with Booth.

A stream plays `scripts[message]`: frames, pauses (an Event), or a status and its body.
"""

import json
import queue
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

DONE = {"type": "done"}
DECISION = object()  # waits for an approval's answer, and plays the step that follows from it


def token(text):
    return {"type": "token", "text": text}


def step(tool, output, **more):
    call = {"toolName": tool, "input": {"id": 1}}
    return {"type": "step", "step": 1, "toolCall": call, "output": output, **more}


def approval(name):
    held = {"approvalId": name, "sessionId": "s-1", "toolName": "create_ticket", "input": {"id": 1}}
    return {"type": "approval", **held}


class Mock:
    def __init__(self):
        self.url = ""
        self.scripts = {}
        self.sessions = {"chat": {}, "service": {}}
        self.documents = {}
        self.lacks = ()  # beginnings of paths
        self.expired = set()
        self.decisions = queue.Queue()
        self.seen = []  # method, path and query


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Allow-Methods", "GET, POST, DELETE")
        self.send_header("Access-Control-Allow-Headers", "content-type")
        self.end_headers()

    def answer(self, body, status=200):
        self.begin(status, "application/json; charset=utf-8")
        self.wfile.write(json.dumps(body).encode())

    def refuse(self, status, message, **more):
        self.answer({"statusCode": status, "message": message, **more}, status)

    def serve(self):
        self.mock, url = self.server.mock, urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.mock.seen.append((self.command, url.path, self.query))
        if self.command == "OPTIONS":
            return self.begin(204, "text/plain")
        for pattern, handler in ROUTES.items():
            found = re.fullmatch(pattern, f"{self.command} {url.path}")
            if found and not url.path.startswith(self.mock.lacks):
                with suppress(ConnectionError, queue.Empty):
                    handler(self, *map(unquote, found.groups()))
                return None
        return self.refuse(404, f"Cannot {self.command} {url.path}")

    do_GET = do_POST = do_DELETE = do_OPTIONS = serve

    def stream(self, _):
        script = self.mock.scripts[self.query["message"]]
        if isinstance(script, tuple):
            return self.refuse(script[0], **script[1])
        self.begin(200, "text/event-stream")
        for frame in [
            {"type": "session", "sessionId": self.query.get("sessionId", "s-1")},
            *script,
        ]:
            if isinstance(frame, threading.Event):
                frame.wait(60)
                continue
            if frame is DECISION:
                allowed = self.mock.decisions.get(timeout=60)
                frame = step(
                    "create_ticket", "T-1" if allowed else {"denied": True, "reason": "no"}
                )
            self.wfile.write(f"data: {json.dumps(frame)}\n\n".encode())
        return None

    def approve(self):
        asked = json.loads(self.body)
        if asked["sessionId"] != "s-1" or asked["approvalId"] in self.mock.expired:
            return self.refuse(404, "No such approval")
        self.mock.decisions.put(asked["approved"])
        return self.answer({name: asked[name] for name in ("approvalId", "approved")}, 201)

    def sessions(self, line):
        self.answer(
            [
                {"sessionId": name, "turns": len(turns), "updatedAt": "2026-01-02T03:04:05.000Z"}
                for name, turns in self.mock.sessions[line].items()
            ]
        )

    def session(self, line, name):
        turns = [{"role": r, "content": c} for r, c in self.mock.sessions[line].get(name, [])]
        self.answer({"sessionId": name, "turns": turns})

    def ingest(self):
        name = re.search(rb'name="file"; filename="(.*?)"', self.body)[1].decode()
        self.mock.documents[name] = document = {"docId": name, "title": name, "chunks": 3}
        self.answer({"fileName": name, "total": 3, **document}, 201)

    def documents(self):
        self.answer(list(self.mock.documents.values()))

    def delete(self, name):
        self.answer({"deleted": bool(self.mock.documents.pop(name))})

    def ask(self):
        cited = [{"no": 1, "title": name, "score": 0.9} for name in self.mock.documents]
        self.answer({"answer": "Seven days [1]", "citations": cited, "degraded": False}, 201)


ROUTES = {
    "GET /api/(chat|service)/stream": Handler.stream,
    "POST /api/chat/approve": Handler.approve,
    "GET /api/(chat|service)/sessions": Handler.sessions,
    "GET /api/(chat|service)/sessions/(.+)": Handler.session,
    "POST /api/kb/ingest": Handler.ingest,
    "GET /api/kb/documents": Handler.documents,
    "DELETE /api/kb/documents/(.+)": Handler.delete,
    "POST /api/kb/query": Handler.ask,
}


@contextmanager
def serve_mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mock = mock = Mock()
        mock.url = f"http://127.0.0.1:{server.server_port}/api/chat/stream"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield mock
        server.shutdown()
