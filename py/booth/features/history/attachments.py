"""Uploads an attachment once. After that, records and requests hold a reference to it."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from re import Match

from booth.browser.net.agents import Endpoint
from booth.browser.net.requests import Client
from booth.browser.platform.bridge import Js, new_id
from booth.features.history.api import Api
from booth.storage import sync


class Attachments:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._stored: defaultdict[str, dict[str, str]] = defaultdict(dict)  # thread, content: id

    def take_out(self, thread_id: str, write: sync.Write) -> None:
        """Moves the contents that the server lacks from the records to the write's files."""
        ids = dict(self._stored[thread_id])

        def reference(found: Match[str]) -> str:
            if not (name := ids.get(content := found[1])):
                name = ids[content] = new_id()
                write["files"][name] = content
            return sync.file_reference(name)

        write["records"] = [sync.FILE_CONTENT.sub(reference, each) for each in write["records"]]

    def note_stored(self, thread_id: str, files: dict[str, str]) -> None:
        self._stored[thread_id] |= {content: name for name, content in files.items()}

    def forget(self, thread_id: str) -> None:
        self._stored.pop(thread_id, None)

    async def put_back(self, thread_id: str, text: str, files: dict[str, str] | None = None) -> str:
        """Fetches each that is neither in `files` nor known. Raises StorageFailed."""
        pieces = sync.FILE_REFERENCE.split(text)
        known = {name: content for content, name in self._stored[thread_id].items()} | (files or {})
        for at in range(1, len(pieces), 2):
            if (name := pieces[at]) not in known:
                known[name] = (await self._api("GET", "file", id=name))["content"]
                self.note_stored(thread_id, {name: known[name]})
            pieces[at] = sync.value_field(known[name])
        return "".join(pieces)

    def shorten(self, url: str, body: str) -> str:
        """Only for this server's own gateway, which puts the contents back."""

        def reference(found: Match[str]) -> str:
            content = found[1]
            name = next((ids[content] for ids in self._stored.values() if content in ids), None)
            return sync.file_reference(name) if name else found[0]

        is_own = url.startswith(self._api.folder.removesuffix("history/")) and url.endswith(
            "/agent"
        )
        has_any = any(self._stored.values())
        return sync.FILE_CONTENT.sub(reference, body) if is_own and has_any else body


class ShorteningClient(Client):
    def __init__(
        self,
        endpoint: Endpoint,
        own_headers: Callable[[], Awaitable[dict[str, str]]],
        attachments: Attachments,
    ) -> None:
        super().__init__(endpoint, own_headers)
        self._attachments = attachments

    async def fetch(self, url: str, headers: dict[str, str], **options: object) -> Js:
        if isinstance(body := options.get("body"), str):
            options["body"] = self._attachments.shorten(url, body)
        return await super().fetch(url, headers, **options)
