"""Real servers on loopback, for the tests to talk to."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager

from booth.testing.servers import serve_asgi
from support import programs

__all__ = ["BoothProcess", "free_port", "serve_asgi", "serve_redis"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve_redis(folder):
    """Gives its URL and its process."""
    port = free_port()
    command = [programs.redis_server(), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Ready to accept" in line for line in process.stdout)
            yield f"redis://127.0.0.1:{port}", process
        finally:
            process.kill()


class BoothProcess:
    """`booth serve ARGS` in a process of its own. `url` has no slash at the end."""

    def __init__(
        self, *args, env=None, command=(sys.executable, "-m", "booth", "serve"), **options
    ):
        self._command = [*command, "--port", "0", *map(str, args)]
        self._env = {**os.environ, **(env or {})}
        self._options = options
        self.output = []

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            self._command,
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **{"cwd": self._folder.name, **self._options},
        )
        for line in self.process.stdout:
            self.output.append(line)
            if found := re.search(r"(?<=Booth is at )http://[\d.]+:\d+", line):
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
