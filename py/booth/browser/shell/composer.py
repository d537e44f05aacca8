"""The message being written: its text, its attachments, and its draft in storage."""

import asyncio
from base64 import b64encode
from collections.abc import Callable

import js

from booth.browser.platform.bridge import Js, by_id, later, listen, new_id, read_file, spawn
from booth.browser.store.drafts import DraftSlot
from booth.chat.items import Entry
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.storage.drafts import Draft, merged
from booth.wire.messages import MediaPart, Part, UserMessage, media_kind, text_of

MAX_ATTACHED = 20 * 2**20  # bytes in a thread, since servers echo them back in snapshots
SAVE_AFTER = 0.4  # seconds

TOO_MUCH = Problem(
    "“{said}” was not attached: a conversation holds at most 20 MB of files.",
    "Attach a smaller file, or start a new conversation.",
)
UNREADABLE = Problem("“{said}” was not attached: it is empty, or could not be read.")

_TEXT_TYPES = {"md": "text/markdown", "txt": "text/plain", "csv": "text/csv"}


class Composer:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.field = by_id("message")
        self.attachments: tuple[MediaPart, ...] = ()
        self._on_change = on_change
        self._slot: DraftSlot | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._sizes_itself = js.CSS.supports("field-sizing", "content")
        listen(self.field, "input", self._on_input)

    def take(self) -> UserMessage | None:
        text, parts = self.field.value, self.attachments
        if not text.strip() and not parts:
            return None
        self._fill("", ())
        self.save()
        return message_of(text, parts)

    def give_back(self, message: UserMessage) -> None:
        content = message["content"]
        text = "\n\n".join(filter(None, (text_of(content), self.field.value)))
        self._fill(text, (*media_in(content), *self.attachments))
        self.save()

    def detach(self, position: int) -> None:
        kept = tuple(part for at, part in enumerate(self.attachments) if at != position)
        self._fill(self.field.value, kept)
        self.save()

    async def attach(self, file: Js, thread: Thread) -> Problem | None:
        if self._attached(thread) + file.size > MAX_ATTACHED:
            return TOO_MUCH._replace(said=file.name)
        try:
            data = b64encode(await read_file(file)).decode()
        except OSError:
            data = ""
        if not data:
            return UNREADABLE._replace(said=file.name)
        # Windows knows no type for .md, and calls a .csv an Excel workbook.
        suffix = file.name.rpartition(".")[2].lower()
        kind = _TEXT_TYPES.get(suffix) or file.type or "application/octet-stream"
        part: MediaPart = {
            "type": media_kind(kind),
            "source": {"type": "data", "value": data, "mimeType": kind},
            "metadata": {"filename": file.name},
        }
        self._fill(self.field.value, (*self.attachments, part))
        self.save()
        return None

    def move_to(self, slot: DraftSlot, keep_text: bool = False) -> None:
        """Puts the draft away, and takes out another thread's."""
        if self._slot and keep_text:
            self._slot.save(Draft())
        elif self._slot:
            self.save()
            self._fill("", ())
        self._slot = slot
        spawn(self._restore(slot))

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._slot:
            self._slot.save(Draft(self.field.value, self.attachments))

    async def _restore(self, slot: DraftSlot) -> None:
        stored = await slot.load()
        if self._slot is slot and any(stored):
            self._fill(*merged(stored, Draft(self.field.value, self.attachments)))

    def _attached(self, thread: Thread) -> float:
        sent = (
            i.fields.get("content")
            for i in thread.timeline.forward()
            if isinstance(i, Entry) and i.role == "user"
        )
        contents = [*sent, *(message["content"] for message in thread.queued)]
        parts = [*self.attachments, *(part for each in contents for part in media_in(each))]
        return sum(len(part["source"]["value"]) for part in parts) * 0.75

    def _fill(self, text: str, parts: tuple[MediaPart, ...]) -> None:
        if self.field.value != text:
            self.field.value = text
            if not text and hasattr(self.field, "moveBefore"):
                # To the same place: it keeps the focus, and lets go of the old text's undo history.
                self.field.parentNode.moveBefore(self.field, self.field.nextSibling)
        self.attachments = parts
        self._fit()
        self._on_change()

    def _on_input(self, _: Js) -> None:
        self._fit()
        self._timer = self._timer or later(SAVE_AFTER, self.save)

    def _fit(self) -> None:
        if not self._sizes_itself:
            self.field.style.height = "auto"
            self.field.style.height = f"{self.field.scrollHeight}px"


def media_in(content: str | list[Part] | None) -> list[MediaPart]:
    return [part for part in content if part["type"] != "text"] if isinstance(content, list) else []


def message_of(text: str, parts: tuple[MediaPart, ...] = ()) -> UserMessage:
    """Plain text where it can be: older servers refuse a list of parts."""
    words: list[Part] = [{"type": "text", "text": text}] if text.strip() else []
    return {"id": new_id(), "role": "user", "content": [*words, *parts] if parts else text}
