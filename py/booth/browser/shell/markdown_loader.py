"""What Markdown may use: modules that load on first use, and images that wait for a click."""

import asyncio
from collections.abc import Callable

import js

from booth.browser.net.agents import parse_url
from booth.browser.platform import bundles
from booth.browser.platform.bridge import spawn
from booth.markdown import Options
from booth.settings import Settings
from booth.view.prose import alert_labels
from booth.view.words import Words

HEAD_START = 0.1  # seconds that text gets before highlighting competes with it
RETRY_AFTER = 30


class MarkdownLoader:
    def __init__(
        self, settings: Settings, on_ready: Callable[[], None], is_behind: Callable[[], bool]
    ) -> None:
        self._hosts = {host.lower() for host in settings.get("imageHosts", [])}
        self._on_ready, self._is_behind = on_ready, is_behind
        self._images: set[str] = set()
        self._loading: set[str] = set()

    def options(self, t: Words) -> Options:
        return Options(
            copy_label=t("Copy code"),
            load_image_label=t("Load image from {host}"),
            code_label=t("Code"),
            table_label=t("Table"),
            task_label=t("Task"),
            alert_labels=alert_labels(t),
            may_load_image=self._may_load,
            available=self._is_available,
        )

    def allow_image(self, url: str) -> None:
        self._images.add(url)
        self._on_ready()

    def _may_load(self, url: str) -> bool:
        parsed = parse_url(url) if self._hosts else None
        return url in self._images or bool(parsed and {parsed.host, parsed.hostname} & self._hosts)

    def _is_available(self, module: str) -> bool:
        if not bundles.loaded(module) and module not in self._loading:
            self._loading.add(module)
            spawn(self._load(module))
        return bundles.loaded(module)

    async def _load(self, module: str) -> None:
        await asyncio.sleep(HEAD_START)
        while self._is_behind():
            await asyncio.sleep(HEAD_START)
        try:
            await bundles.load(module)
        except Exception as error:  # offline, say: the text stays plain, and is still whole
            js.console.warn(f"Booth could not load {module}: {error}")
            await asyncio.sleep(RETRY_AFTER)
        else:
            self._on_ready()
        self._loading.discard(module)
