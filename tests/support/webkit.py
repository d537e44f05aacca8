"""WebKitGTK, which shares its engine with Safari, through WebDriver on a virtual screen."""

import base64
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import httpx

from support import programs
from support.webdriver import PATIENCE, WebDriver


class WebKit(WebDriver):
    def __init__(self, client):
        self._client = client
        capabilities = {"alwaysMatch": {"timeouts": {"script": PATIENCE * 1000}}}
        self._session = "/session"
        self._session += f"/{self.command('POST', '', capabilities=capabilities)['sessionId']}"

    def command(self, method, path, **parameters):
        body = parameters if method == "POST" else None
        response = self._client.request(method, self._session + path, json=body)
        assert response.is_success, response.text
        return response.json()["value"]

    def open(self, url):
        self.command("POST", "/url", url=url)

    def reload(self):
        self.command("POST", "/refresh")

    def run_async(self, script):
        return self.command("POST", "/execute/async", script=script, args=[])

    def type(self, selector, text):
        self.command("POST", f"{self._element(selector)}/value", text=text)

    def click(self, selector):
        self.command("POST", f"{self._element(selector)}/click")

    def screenshot(self):
        return base64.b64decode(self.command("GET", "/screenshot"))

    def _element(self, selector):
        (id,) = self.command("POST", "/element", using="css selector", value=selector).values()
        return f"/element/{id}"


@contextmanager
def launch_webkit():
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        screen = start(programs.xvfb(), "-displayfd", "1", stdout=subprocess.PIPE, text=True)
        environment = {
            **os.environ,
            "DISPLAY": f":{screen.stdout.readline().strip()}",
            "GDK_BACKEND": "x11",
        }
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        driver = start(programs.webkit_driver(), f"--port={port}", env=environment)
        address = f"http://127.0.0.1:{port}"
        client = httpx.Client(base_url=address, timeout=PATIENCE + 10, trust_env=False)
        _wait_until_listening(stack.enter_context(client), driver)
        webkit = WebKit(client)
        stack.callback(webkit.command, "DELETE", "")
        yield webkit


def _wait_until_listening(client, driver):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return client.get("/status")
        except httpx.ConnectError:
            assert driver.poll() is None and time.monotonic() < deadline, "no WebKit driver"
            time.sleep(0.05)
