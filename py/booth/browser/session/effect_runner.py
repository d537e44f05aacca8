"""Carries out what the reducer asks for."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from booth.browser.net.requests import Client, RequestFailed
from booth.browser.net.transport import Connection, Driver
from booth.browser.platform.bridge import now, spawn
from booth.browser.session.services import Services
from booth.chat import actions, effects
from booth.chat.effects import Effect
from booth.chat.thread import Question


class Target(Driver, Protocol):
    """The conversation that the effects belong to."""

    client: Client

    def act(self, action: actions.Action) -> None: ...

    def launch(self) -> None: ...

    async def saved(self) -> None: ...


class EffectRunner:
    def __init__(self, conversation: Target, services: Services) -> None:
        self._conversation, self._services = conversation, services
        self._jobs: dict[str, asyncio.Task[None]] = {}  # connections and tools, by id

    @property
    def _client(self) -> Client:
        return self._conversation.client

    def perform(self, effect: Effect) -> None:
        _HANDLERS[type(effect)](self, effect)

    def cancel_all(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _start(self, name: str, job: Coroutine[Any, Any, None], at_once: bool = False) -> None:
        self._jobs[name] = task = spawn(job, at_once)
        task.add_done_callback(lambda _: self._jobs.get(name) is task and self._jobs.pop(name))

    def _connect(self, effect: effects.Connect) -> None:
        network = self._services.network
        connection = Connection(effect.run_id, self._conversation, self._client, network)
        self._start(effect.run_id, self._drive(connection), at_once=True)

    async def _drive(self, connection: Connection) -> None:
        if self._services.is_shared:
            # Of two devices, only the one whose write is taken may start the agent.
            await self._conversation.saved()
        await connection.drive()

    def _disconnect(self, effect: effects.Disconnect) -> None:
        if job := self._jobs.get(effect.run_id):
            job.cancel()
        if effect.cancel:
            self._services.stops.ask(effect.run_id, self._client)

    async def _run_tool(self, call_id: str) -> None:
        conversation = self._conversation
        await conversation.saved()  # first, so that no reload can ask for it again
        if call := conversation.thread.call(call_id):
            content, error = await self._services.tools.run_tool(call, conversation.thread.id)
            conversation.dispatch(actions.ToolReturned(call.id, content, error, now()))

    async def _post_decision(self, question: Question) -> None:
        interrupt = question.interrupt
        body = {
            "sessionId": interrupt["metadata"]["sessionId"],
            "approvalId": interrupt["id"],
            "approved": question.decision == "allowed",
        }
        try:
            await self._client.send("POST", f"{self._client.endpoint.desk}chat/approve", body)
        except RequestFailed as failure:
            expired, call_id = failure.problem.code == "404", interrupt.get("toolCallId", "")
            if not expired:
                self._services.complain(failure.problem)
            self._conversation.act(actions.AnswerFailed(interrupt["id"], call_id, expired))


_HANDLERS: dict[type, Callable[[EffectRunner, Any], object]] = {
    effects.Launch: lambda self, _: self._conversation.launch(),
    effects.Connect: EffectRunner._connect,
    effects.Disconnect: EffectRunner._disconnect,
    effects.RunTool: lambda self, it: self._start(it.call_id, self._run_tool(it.call_id)),
    effects.PostDecision: lambda self, it: spawn(self._post_decision(it.question)),
    effects.Warn: lambda self, it: self._services.warn(it.text),
}
