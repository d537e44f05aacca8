"""A stock Firefox, through Marionette. Playwright's BiDi channel needs commands that ESR lacks."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from support import programs
from support.webdriver import PATIENCE, WebDriver

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,  # tests go by address, and the browser calls nobody else
}


class Firefox(WebDriver):
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting
        self.command("NewSession", timeouts={"script": PATIENCE * 1000})

    def _read(self):
        size = b""
        while (byte := self._stream.read(1)).isdigit():
            size += byte
        return json.loads(self._stream.read(int(size)))

    def command(self, name, **parameters):
        body = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result and result.get("value")

    def open(self, url):
        self.command("Navigate", url=url)

    def reload(self):
        self.command("Refresh")

    def run_async(self, script):
        return self.command("ExecuteAsyncScript", script=script, args=[])

    def type(self, selector, text):
        self.command("ElementSendKeys", id=self._element(selector), text=text)

    def click(self, selector):
        self.command("ElementClick", id=self._element(selector))

    def _element(self, selector):
        (id,) = self.command("FindElement", using="css selector", value=selector).values()
        return id


@contextmanager
def launch_firefox(profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = programs.firefox(), "--headless", "--marionette", "--no-remote", "--profile", profile
    with subprocess.Popen(command) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "no Firefox"
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as link:
                yield Firefox(link.makefile("rwb"))
        finally:
            process.terminate()
