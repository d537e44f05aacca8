"""A document in the shared state: a string, or an object whose `content` is one."""

import re
from typing import NamedTuple

from booth.wire.tolerance import Json

_EXTENSIONS = {
    "": "md",
    "bash": "sh",
    "c++": "cpp",
    "csharp": "cs",
    "javascript": "js",
    "kotlin": "kt",
    "latex": "tex",
    "mermaid": "mmd",
    "python": "py",
    "ruby": "rb",
    "rust": "rs",
    "shell": "sh",
    "text": "txt",
    "typescript": "ts",
    "vega-lite": "json",
}


class Document(NamedTuple):
    text: str
    title: str = ""
    language: str = ""  # empty for Markdown

    @property
    def file_name(self) -> str:
        extension = _EXTENSIONS.get(self.language, self.language)
        name = re.sub(r"[^\w. -]+", " ", self.title).strip(" .")[:80] or "document"
        is_file_name = self.language and re.search(r"\.[a-z]+$", name)
        return name if is_file_name else f"{name.removesuffix(f'.{extension}')}.{extension}"

    def as_markdown(self, is_finished: bool) -> str:
        if not self.language:
            return self.text
        fence = "`" * max(map(len, ["``", *re.findall("`+", self.text)])) + "`"
        closing = f"\n{fence}" if is_finished else ""
        return f"{fence}{self.language}\n{self.text.removesuffix('\n')}{closing}"


def read(value: Json) -> Document | None:
    fields = value if isinstance(value, dict) else {"content": value}
    if not isinstance(text := fields.get("content"), str):
        return None
    title, language = (fields.get(name) for name in ("title", "language"))
    language = re.sub(r"[^\w+#-]", "", language).lower()[:20] if isinstance(language, str) else ""
    return Document(
        re.sub(r"\r\n?", "\n", text) if "\r" in text else text,  # as a text field would
        title if isinstance(title, str) else "",
        "" if language in ("markdown", "md") else language,
    )


def document_in(state: Json, key: str) -> Document | None:
    return read(state.get(key)) if isinstance(state, dict) else None


def text_in(state: Json, key: str) -> str:
    return document.text if (document := document_in(state, key)) else ""


def with_text(state: Json, key: str, text: str) -> Json:
    state = state if isinstance(state, dict) else {}
    held = state.get(key)
    return {**state, key: {**held, "content": text} if isinstance(held, dict) else text}
