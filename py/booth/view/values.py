"""Free JSON, files and images, shown whole."""

import json
import re
from urllib.parse import urlsplit

from pydantic_core import from_json

from booth.chat.plain_text import name_of
from booth.markdown import image
from booth.markup import Box, Markup, attributes_of, h
from booth.view.scene import Scene
from booth.view.words import size_label
from booth.wire.jsontext import dump_json
from booth.wire.messages import MediaPart, Part
from booth.wire.tolerance import Json

_RUN_OF_LINES = re.compile(r"(?:.*\n){1,200}|.+")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}\[\],:]|[^\s"{}\[\],:]+')
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
_MIME_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")


def pretty(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else "" if value is None else dump_json(value)


def indented(text: str, whole: bool = True) -> str:
    """JSON text with indentation, and anything else as it is.

    Only white space changes: parsing would round long numbers and drop repeated keys.
    """
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        from_json(text, allow_partial=not whole)
    except ValueError:
        return text
    pieces, margin = [], "\n"
    for token in _TOKEN.findall(text):
        if token in ("{", "["):
            margin += "  "
            token += margin
        elif token in ("}", "]"):
            margin = margin[:-2]
            token = margin + token
        elif token in (",", ":"):
            token += margin if token == "," else " "
        elif "\\u" in token and token.endswith('"'):
            token = _unescaped(token)
        pieces.append(token)
    return "".join(pieces)


def _unescaped(string: str) -> str:
    try:
        return json.dumps(from_json(string), ensure_ascii=False)
    except ValueError:
        return string


def listing(key: str, text: str, label: str) -> Box:
    """In runs of lines: a change redraws one, and the browser lays out only those in sight."""
    runs = tuple(h("span", run, class_="lines") for run in _RUN_OF_LINES.findall(text))
    role = {"class": "listing", "tabindex": 0, "role": "group", "aria-label": label}
    return Box(key, "pre", attributes_of(role), runs)


def media_of(content: str | list[Part] | None, scene: Scene) -> Markup | None:
    parts = (
        [part for part in content if part["type"] != "text"] if isinstance(content, list) else []
    )
    return h("div", (_medium(part, scene) for part in parts), class_="media") if parts else None


def _medium(part: MediaPart, scene: Scene) -> Markup:
    source, name = part["source"], name_of(part)
    value = source["value"]
    if source["type"] == "file":  # a provider's handle: there is nothing to fetch
        return h("span", h("b", name), h("small", value), class_="file")
    if source["type"] == "url":
        if part["type"] == "image":
            return image(value, name, scene.markdown)
        if not value.lower().startswith(("http://", "https://")):
            return h("span", h("b", name), class_="file")
        link = {"href": value, "target": "_blank", "rel": "noopener noreferrer"}
        return h("a", h("b", name), h("small", host_of(value)), class_="file", **link)
    if not _BASE64.fullmatch(value):
        return h("span", h("b", name), h("small", scene.t("Damaged")), class_="file")
    url = data_url(part)
    if part["type"] == "image":
        return h("img", src=url, alt=name)
    if part["type"] in ("audio", "video"):
        return h(part["type"], src=url, controls=True, aria_label=name)
    size = h("small", size_label(len(value) * 0.75))
    return h("a", h("b", name), size, class_="file", href=url, download=name)


def data_url(part: MediaPart) -> str:
    source = part["source"]
    declared = _MIME_TYPE.match(source.get("mimeType", ""))
    return (
        f"data:{declared[0] if declared else 'application/octet-stream'};base64,{source['value']}"
    )


def host_of(url: str) -> str:
    try:
        # To a browser, a backslash ends the host: https://evil.example\@ours.example
        return urlsplit(url.replace("\\", "/")).hostname or ""
    except ValueError:
        return ""
