"""Real servers on loopback, for the tests to talk to."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def serve_asgi(app):
    """Serves an ASGI app in a thread, and gives its URL, with no slash at the end."""
    started = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            try:
                await super().startup(sockets)
            finally:
                started.set()

    server = Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        assert started.wait(60) and server.started, "the server did not start"
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)


class BoothProcess:
    """`booth serve ARGS` in a process of its own. `url` has no slash at the end."""

    def __init__(self, *args, env=None, command=(sys.executable, "-m", "booth", "serve")):
        self._command = [*command, "--port", "0", *map(str, args)]
        self._env = {**os.environ, **(env or {})}
        self.output = []

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            self._command,
            cwd=self._folder.name,
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for line in self.process.stdout:
            self.output.append(line)
            if found := re.search(r"http://[\d.]+:\d+", line):
                self.url = found[0].replace("0.0.0.0", "127.0.0.1")
                break
        else:
            raise AssertionError("the server did not start:\n" + "".join(self.output))
        # A full pipe would block the server.
        threading.Thread(
            target=self.output.extend, args=(self.process.stdout,), daemon=True
        ).start()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(10)
        finally:
            self.kill()
            self._folder.cleanup()
