"""The sessions that a desk holds for this visitor."""

from datetime import datetime
from urllib.parse import quote

from pydantic import TypeAdapter

from booth.browser.net.requests import Client
from booth.chat.actions import SessionLoaded
from booth.storage.store import Summary
from booth.view.words import Words
from booth.wire.simple import Session, SessionSummary, session_messages

_SESSION = TypeAdapter(Session)
_SESSIONS = TypeAdapter(list[SessionSummary])


class DeskSessions:
    def __init__(self, t: Words) -> None:
        self._t = t

    async def listed(self, client: Client) -> list[Summary]:
        line = client.endpoint.line
        return [
            Summary(
                each["sessionId"],
                line,
                each.get("title") or self._t("Session {name}", name=each["sessionId"][:13]),
                _seconds(each["updatedAt"]),
                session=each["sessionId"],
            )
            for each in await client.ask(_SESSIONS, f"{line}/sessions")
        ]

    async def load(self, client: Client, name: str) -> SessionLoaded:
        return SessionLoaded(
            name, session_messages(await client.ask(_SESSION, _path(client, name)))
        )

    async def delete(self, client: Client, name: str) -> None:
        await client.send("DELETE", client.endpoint.desk + _path(client, name))


def _path(client: Client, name: str) -> str:
    return f"{client.endpoint.line}/sessions/{quote(name, safe='')}"


def _seconds(moment: str | float) -> float:
    if not isinstance(moment, str):
        return moment / 1000 if moment > 1e11 else moment
    try:
        return datetime.fromisoformat(moment).timestamp()
    except ValueError:
        return 0
