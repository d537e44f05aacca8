"""Tells a gateway to stop a run. The request is stored until it is heard, and outlives the tab."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

import js

from booth.browser.net.network import BACKOFF, Network
from booth.browser.net.requests import Client, RequestFailed
from booth.browser.platform.bridge import spawn
from booth.browser.store.database import Change, Database
from booth.chat.problems import Problem
from booth.storage.store import StorageFailed
from booth.wire.gateway import STOP_PATH
from booth.wire.jsontext import dump_json

NOT_STOPPED = Problem("The server could not be told to stop.", "The agent may still be working.")


class Stops:
    def __init__(
        self, databases: Sequence[Database], network: Network, complain: Callable[[Problem], None]
    ) -> None:
        self._databases, self._network, self._complain = databases, network, complain

    def ask(self, run_id: str, client: Client) -> None:
        agent, database = client.endpoint, self._databases[0]
        row = dump_json([run_id, agent.line, agent.home, agent.id])
        database.write_quietly([Change("put", "stops", (run_id, 0), row)])
        spawn(self._send(run_id, client, database))

    async def ask_again(self, client_for: Callable[[str, str, str], Client | None]) -> None:
        """For those that an earlier page could not deliver. That page has told the person."""
        for database in self._databases:
            with suppress(StorageFailed, ValueError):
                for run_id, line, *agent in map(json.loads, await database.read("stops")):
                    url, agent_id = agent or (database.scope, "")  # format 1 names no agent
                    if client := client_for(line, url, agent_id):
                        spawn(self._send(run_id, client, database, quietly=True))

    async def _send(
        self, run_id: str, client: Client, database: Database, quietly: bool = False
    ) -> None:
        url = js.URL.new(client.endpoint.url)
        url.pathname = url.pathname.rstrip("/") + STOP_PATH
        failures = 0
        while failures < len(BACKOFF):
            with suppress(RequestFailed):
                await client.send("POST", url.href, {"runId": run_id})
                return database.write_quietly([Change("clear", "stops", (run_id,))])
            failures = await self._network.pause(failures)
        return None if quietly else self._complain(NOT_STOPPED)
