"""The page, as a test drives it: through the same landmarks that a person's tools use."""

import json
from typing import Any, Self

from playwright.sync_api import Locator, Page


class ChatPage:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.composer = page.locator("#message")
        self.transcript = page.get_by_role("log")
        self.answers = self.transcript.locator('[data-role="assistant"]')
        self.alerts = page.get_by_role("alert")

    def open(self, url: str) -> Self:
        self.page.goto(url)
        return self.wait_for("idle", "running", "reconnecting", "waiting")

    def reload(self) -> Self:
        self.page.reload()
        return self.wait_for("idle", "running", "reconnecting", "waiting")

    def send(self, text: str) -> Self:
        self.composer.fill(text)
        self.composer.press("Enter")
        return self

    def ask(self, text: str) -> dict[str, Any]:
        """Sends a message, and gives the thread once the agent is done or asks something."""
        return self.send(text).settled()

    def settled(self) -> dict[str, Any]:
        return self.wait_for("idle", "waiting").thread()

    def wait_for(self, *states: str) -> Self:
        """Until `<html data-run>` is one of these."""
        self.page.wait_for_selector(", ".join(f'html[data-run="{state}"]' for state in states))
        return self

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def thread(self) -> dict[str, Any]:
        thread: dict[str, Any] = json.loads(self.page.evaluate("window.booth.thread()"))
        return thread
