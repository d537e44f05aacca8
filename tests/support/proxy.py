"""A TCP proxy on loopback, whose connections a test can cut, starve and count."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

RUN = b"POST /api/agent "


class Proxy:
    def __init__(self, url):
        self.url = ""
        self.target = "127.0.0.1", urlsplit(url).port
        self.links = set()
        self.cuts = []  # for each of the next run requests: the bytes of its response to let pass
        self.stalls = 0  # run requests to pass on, and never answer
        self.is_down = False

    def drop_all(self):
        for link in list(self.links):
            link.drop()


class Link(BaseRequestHandler):
    def handle(self):
        self.proxy, self.allowed, self.is_stalled = self.server.proxy, None, False
        if self.proxy.is_down:
            return
        with socket.create_connection(self.proxy.target) as self.behind:
            for each in (self.request, self.behind):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.proxy.links.add(self)
            threading.Thread(target=self.pass_responses, daemon=True).start()
            self.pass_requests()
            self.proxy.links.discard(self)

    def pass_requests(self):
        with suppress(OSError):
            while data := self.request.recv(2**16):
                if data.startswith(RUN) and self.proxy.stalls:
                    self.proxy.stalls, self.is_stalled = self.proxy.stalls - 1, True
                elif data.startswith(RUN):
                    self.allowed = self.proxy.cuts.pop(0) if self.proxy.cuts else None
                self.behind.sendall(data)
        self.drop()

    def pass_responses(self):
        with suppress(OSError):
            while data := self.behind.recv(2**16):
                if not self.is_stalled:
                    self.request.sendall(data[: self.allowed])
                if self.allowed is not None:
                    self.allowed -= len(data)
                    if self.allowed <= 0:
                        break
        self.drop()

    def drop(self):
        for each in (self.request, self.behind):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def serve_proxy(url, host="127.0.0.1"):
    """`proxy.url` stands for `url`, with its path."""
    with ThreadingTCPServer((host, 0), Link) as server:
        server.daemon_threads, server.proxy = True, Proxy(url)
        server.socket.listen(64)
        server.proxy.url = f"http://{host}:{server.server_address[1]}{urlsplit(url).path}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.proxy
        server.shutdown()
        server.proxy.drop_all()
