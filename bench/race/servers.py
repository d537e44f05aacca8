"""Servers on loopback: the scripted agent, the peers' files, and a slow link."""

import gzip
import json
import mimetypes
import socket
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler
from urllib.parse import urlsplit

from race.scripts import whole_run

CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # the browser is closed at a timeout
            super().handle()

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


class Agent(Handler):
    """Answers one POST with server.script, and notes in server.written when sentinels left."""

    def do_OPTIONS(self):
        self.reply(204, CORS)

    def do_GET(self):
        self.reply(405, {**CORS, "Content-Length": 0})

    def do_POST(self):
        run = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script, written, self.server.script = self.server.script, self.server.written, None
        if not script:
            self.reply(409, {**CORS, "Content-Length": 0})
            return
        self.reply(
            200,
            {
                **CORS,
                "Content-Type": "text/event-stream",
                "Cache-Control": "no-store",
                "Transfer-Encoding": "chunked",
            },
        )
        writes = whole_run(script, run)
        began = time.monotonic()
        for due, data, sentinel in writes:
            time.sleep(max(0, began + due - time.monotonic()))
            if sentinel is not None:
                written[sentinel] = time.time() * 1000
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


@cache
def gzipped(path):
    return gzip.compress(path.read_bytes())


class Static(Handler):
    """Serves server.files, a map from URL path to file; hashed assets are immutable."""

    def do_GET(self):
        path = self.server.files.get(urlsplit(self.path).path)
        if not path:
            self.reply(404, {"Content-Length": 0})
            return
        body = gzipped(path)
        self.reply(
            200,
            {
                "Content-Type": mimetypes.guess_type(path)[0] or "application/octet-stream",
                "Cache-Control": "no-cache"
                if path.suffix == ".html"
                else "max-age=31536000, immutable",
                "Content-Encoding": "gzip",
                "Content-Length": len(body),
            },
            body,
        )


class SlowLink(BaseRequestHandler):
    """Relays to server.upstream; all downloads share server.bytes_a_second, workers' too."""

    def handle(self):
        with socket.create_connection(self.server.upstream) as upstream:
            for end in (self.request, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.upload, args=[upstream], daemon=True).start()
            with suppress(OSError):
                while data := upstream.recv(16_384):
                    self.wait_turn(len(data))
                    self.request.sendall(data)

    def upload(self, upstream):
        with suppress(OSError):
            while data := self.request.recv(65_536):
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def wait_turn(self, size):
        link = self.server
        with link.lock:
            # A few milliseconds' credit, or each late wake-up would lower the rate.
            link.free_at = max(link.free_at, time.monotonic() - 0.005) + size / link.bytes_a_second
            due = link.free_at
        time.sleep(max(0, due - time.monotonic()))


def behind_slow_link(url, megabits):
    parts = urlsplit(url)
    link = serve(
        SlowLink,
        upstream=(parts.hostname, parts.port),
        bytes_a_second=megabits * 1e6 / 8,
        lock=threading.Lock(),
        free_at=0,
    )
    return url.replace(f"http://{parts.netloc}", link.url, 1)


def serve(handler, **attributes):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.socket.listen(128)
    vars(server).update(attributes, url=f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
