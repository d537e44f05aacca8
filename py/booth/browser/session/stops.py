"""Telling a gateway to stop. Until it has heard, the wish is stored, and outlives the tab."""

import json
from collections.abc import Callable
from contextlib import suppress

import js

from booth.browser.net.network import BACKOFF, Network
from booth.browser.net.requests import Client, RequestFailed
from booth.browser.platform.bridge import spawn
from booth.browser.store.database import Change, Database, StorageFailed
from booth.chat.problems import Problem
from booth.wire.gateway import STOP_PATH
from booth.wire.jsontext import dump_json

NOT_STOPPED = Problem("The server could not be told to stop.", "The agent may still be working.")


class Stops:
    def __init__(
        self, database: Database, network: Network, complain: Callable[[Problem], None]
    ) -> None:
        self._database, self._network, self._complain = database, network, complain

    def ask(self, run_id: str, client: Client) -> None:
        self._store(Change("put", "stops", (run_id, 0), dump_json([run_id, client.endpoint.line])))
        spawn(self._insist(run_id, client))

    async def ask_again(self, client_for: Callable[[str], Client]) -> None:
        """For those that an earlier page could not deliver. That page has told the person."""
        with suppress(StorageFailed, ValueError):
            for run_id, line in map(json.loads, await self._database.read("stops")):
                spawn(self._insist(run_id, client_for(line), quietly=True))

    async def _insist(self, run_id: str, client: Client, quietly: bool = False) -> None:
        url = js.URL.new(client.endpoint.url)
        url.pathname = url.pathname.rstrip("/") + STOP_PATH
        failures = 0
        while failures < len(BACKOFF):
            with suppress(RequestFailed):
                await client.send("POST", url.href, {"runId": run_id})
                return self._store(Change("clear", "stops", (run_id,)))
            failures = await self._network.pause(failures)
        return None if quietly else self._complain(NOT_STOPPED)

    def _store(self, change: Change) -> None:
        # A failure is told when the thread itself cannot be saved.
        self._database.write([change]).add_done_callback(lambda writing: writing.exception())
