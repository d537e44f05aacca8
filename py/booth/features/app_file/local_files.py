"""Files that stay in this browser: the app reads each, and the agent gets only what it returns."""

import asyncio
import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, field

from booth.app import App, Chat, File, ToolError
from booth.app.chat import LOCAL_FILES
from booth.app.functions import Function
from booth.app.values import as_text
from booth.browser.platform import bundles
from booth.browser.platform.bridge import Js, by_id, read_file, spawn
from booth.browser.platform.dom import Mount
from booth.browser.session.conversation import Conversation
from booth.browser.shell.page import FEATURES, Page
from booth.browser.shell.transcript_pane import announce
from booth.browser.store.side_data import SideData
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.features.app_file.mistakes import Mistakes
from booth.markup import Markup, h
from booth.storage.store import StorageFailed
from booth.view.controls import icon_button
from booth.wire.messages import Context

MAX_BYTES = 50 * 2**20  # in a conversation
TOO_MUCH = Problem("“{said}” was not opened: a conversation keeps at most 50 MB of local files.")
REFUSED = Problem("“{said}” was not opened, and nothing was sent.", "{advised}")
UNREADABLE = Problem("“{said}” was not opened: it is empty, or could not be read.")
NOT_STORED = Problem("“{said}” could not be stored in this browser, so a reload will lose it.")


@dataclass
class _Folder:
    """One conversation's files. The contents are in LOCAL_FILES."""

    conversation: Conversation
    stored_as: str
    told: dict[str, str] = field(default_factory=dict)  # by name; empty until it has been read
    just_added: set[str] = field(default_factory=set)  # since the last run began
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def files(self) -> dict[str, File]:
        return LOCAL_FILES.setdefault(self.conversation.thread.id, {})


class LocalFiles:
    def __init__(self, page: Page, app: App, mistakes: Mistakes) -> None:
        self._page, self._readers, self._mistakes = page, app.file_readers, mistakes
        self._folders: dict[str, _Folder] = {}  # by thread id

    def register(self) -> None:
        if not self._readers:
            return
        by_id("composer").insertAdjacentHTML("beforebegin", h("div", id="local-files", hidden=True))
        self._mount = Mount(by_id("local-files"))
        spawn(self._load_styles())
        FEATURES.file_takers.append(self._claim)
        FEATURES.handlers |= {"local-files": self._take, "remove-local-file": self._remove}
        FEATURES.after_paint.append(self._paint)

    async def _load_styles(self) -> None:
        with suppress(OSError):  # it can be used without
            await bundles.load_styles("local_files.css")
        self._mount.element.hidden = False

    def context(self, thread: Thread) -> list[Context]:
        if not (folder := self._folders.get(thread.id)):
            return []
        folder.just_added.clear()
        return [
            {
                "description": f"The file {name}, which stays in the person's browser",
                "value": told or "It is still being read.",
            }
            for name, told in folder.told.items()
        ]

    async def ready(self, conversation: Conversation) -> None:
        """Waits until all of its files have been read."""
        if self._readers:
            async with self._folder_of(conversation).lock:
                pass

    async def add(self, conversation: Conversation, file: File) -> None:
        folder = self._folder_of(conversation)
        async with folder.lock:
            if await self._read(folder, file):
                folder.just_added.add(file.name)
                announce(self._page.t("{name} stays in this browser", name=file.name))
                await self._store(folder, file)

    def _reader_for(self, name: str) -> Function | None:
        return self._readers.get(f".{name.rpartition('.')[2].lower()}")

    def _claim(self, _: Page, files: list[Js]) -> str | None:
        return "local-files" if any(self._reader_for(file.name) for file in files) else None

    async def _take(self, page: Page, files: list[Js]) -> None:
        if others := [file for file in files if not self._reader_for(file.name)]:
            page.handle("attach-files", others)
        if not (conversation := page.current):
            return
        page.focus("#message")
        for file in (file for file in files if self._reader_for(file.name)):
            page.dismiss(f"file {file.name}")
            held = self._folder_of(conversation).files
            size = sum(len(each.data) for name, each in held.items() if name != file.name)
            if size + file.size > MAX_BYTES:
                self._complain(TOO_MUCH, file.name)
                continue
            data = b""
            with suppress(OSError):
                data = await read_file(file)
            if data:
                await self.add(conversation, File(file.name, file.type, data))
            else:
                self._complain(UNREADABLE, file.name)

    async def _remove(self, page: Page, button: Js) -> None:
        assert page.current
        folder, name = self._folder_of(page.current), button.dataset.key
        async with folder.lock:
            folder.told.pop(name, None)
            folder.files.pop(name, None)
            page.redraw()
            page.focus("#message")
            with suppress(StorageFailed):
                await self._stored(folder.stored_as).delete(name)

    def _complain(self, problem: Problem, name: str) -> None:
        self._page.complain(problem._replace(said=name), f"file {name}")

    async def _read(self, folder: _Folder, file: File) -> bool:
        """A file that is refused leaves an earlier one of its name in place."""
        if not (reader := self._reader_for(file.name)):
            raise ToolError(f"No @app.local_files function takes {file.name}.")
        before, folder.told[file.name] = folder.told.get(file.name), ""
        self._page.repaint()
        chat = Chat(id=folder.conversation.thread.id, local_files=[*folder.files.values()])
        with self._mistakes.reported(reader):
            try:
                told = await reader.finish(chat, **dict.fromkeys(reader.parameters, file))
            except ToolError as error:
                self._complain(REFUSED._replace(advised=str(error)), file.name)
            else:
                folder.told[file.name] = as_text(told or file.name)
                folder.files[file.name] = file
        is_read = bool(folder.told[file.name])
        if not is_read and before:
            folder.told[file.name] = before
        elif not is_read:
            del folder.told[file.name]
        self._page.redraw()
        return is_read

    # Storage

    def _stored(self, name: str) -> SideData:
        assert self._page.threads
        return SideData(self._page.threads.drafts.databases, name, "files")

    def _folder_of(self, conversation: Conversation) -> _Folder:
        """Like a draft, the files of a conversation that has not begun wait under its line."""
        name = conversation.thread.id
        home = name if conversation.is_stored else f"new {conversation.client.endpoint.line}"
        if not (folder := self._folders.get(name)):
            folder = self._folders[name] = _Folder(conversation, home)
            spawn(self._restore(folder), at_once=True)
        elif folder.stored_as != home:
            old_home, folder.stored_as = folder.stored_as, home
            spawn(self._move(folder, old_home), at_once=True)
        return folder

    async def _restore(self, folder: _Folder) -> None:
        async with folder.lock:
            with suppress(StorageFailed):
                for text in await self._stored(folder.stored_as).read():
                    head, _, data = text.partition("\n")
                    name, kind = json.loads(head)
                    if self._reader_for(name):
                        await self._read(folder, File(name, kind, b64decode(data)))

    async def _store(self, folder: _Folder, file: File) -> None:
        text = f"{json.dumps([file.name, file.type])}\n{b64encode(file.data).decode()}"
        try:
            await self._stored(folder.stored_as).put(file.name, text)
        except StorageFailed:
            self._complain(NOT_STORED, file.name)

    async def _move(self, folder: _Folder, old_home: str) -> None:
        async with folder.lock:
            for file in folder.files.values():
                await self._store(folder, file)
                with suppress(StorageFailed):
                    await self._stored(old_home).delete(file.name)

    # Above the composer

    def _paint(self, page: Page) -> None:
        folder = page.current and self._folder_of(page.current)
        told = folder.told if folder and not page.preview else {}
        shown = [(name, it, name in folder.just_added) for name, it in told.items() if folder]
        self._mount.draw(shown, lambda: [self._row(*each) for each in shown])

    def _row(self, name: str, told: str, is_open: bool) -> Markup:
        t = self._page.t
        state = t("Stays in this browser") if told else t("Reading…")
        details = h(
            "details",
            h("summary", h("b", name), " ", h("small", state)),
            h("p", t("With each message, the agent gets this file's name and:"), class_="hint"),
            h("pre", told, class_="listing", tabindex=0),
            open=is_open and bool(told),
        )
        label = t("Remove {name}", name=name)
        return h("div", details, icon_button("close", label, "remove-local-file", data_key=name))
