"""The conversation, as the user's functions see it."""

from base64 import b64decode
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from booth.app.values import copied
from booth.chat import history
from booth.chat.items import Entry
from booth.chat.plain_text import name_of
from booth.chat.thread import Thread


@dataclass(frozen=True)
class File:
    """A file that the person sent with a message, or one that stays in their browser."""

    name: str
    type: str  # its media type, such as "text/csv"
    data: bytes = field(repr=False)


LOCAL_FILES: dict[str, dict[str, File]] = {}  # by thread id and name; the page fills it


@dataclass
class Chat:
    """The conversation that a function was called for. Annotate a parameter with it to get it.

    What a tool or an action does to it takes effect when that function ends.
    """

    state: Any = field(default_factory=dict)  # shared with the agent: change it, or replace it
    id: str = ""
    sent: list[str] = field(default_factory=list)
    messages: list[dict[str, Any]] = field(default_factory=list)  # AG-UI's, of the branch on screen
    files: list[File] = field(default_factory=list)
    local_files: list[File] = field(default_factory=list)  # which the agent never gets
    kept: list[File] = field(default_factory=list)

    def keep(self, file: File) -> None:
        """Adds a local file, as if the person had dropped it in."""
        self.kept.append(file)

    def send(self, text: str) -> None:
        """Sends a message, as if the person had typed it."""
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"A message is a str with something in it, not {text!r}.")
        self.sent.append(text)


class ThreadChat(Chat):
    """Copies a thread's messages and files only for a function that reads them."""

    def __init__(self, thread: Thread) -> None:
        self.state = copied({} if thread.state is None else thread.state)
        self.id, self.sent, self.kept, self.thread = thread.id, [], [], thread

    @property
    def local_files(self) -> list[File]:  # type: ignore[override]
        return [*LOCAL_FILES.get(self.id, {}).values()]

    @property
    def has_read_messages(self) -> bool:
        return bool({"messages", "files"} & vars(self).keys())

    def follow(self, thread: Thread) -> None:
        self.thread = thread
        vars(self).pop("messages", None)
        vars(self).pop("files", None)

    @cached_property
    def messages(self) -> list[dict[str, Any]]:  # type: ignore[override]
        messages: list[dict[str, Any]] = copied(history.messages_of(self.thread))
        return messages

    @cached_property
    def files(self) -> list[File]:  # type: ignore[override]
        return [
            File(name_of(part), source.get("mimeType", ""), b64decode(source["value"]))
            for item in self.thread.timeline.forward()
            if isinstance(item, Entry) and item.role == "user"
            for part in item.fields.get("content", ())
            if (source := part.get("source")) and source["type"] == "data"
        ]
