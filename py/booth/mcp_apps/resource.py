"""An app's HTML, and the Content-Security-Policy that it runs under."""

import re
from base64 import b64decode
from typing import NamedTuple, TypedDict

from pydantic import TypeAdapter, ValidationError

from booth.mcp_apps.proxy import AppError
from booth.wire.errors import describe
from booth.wire.tolerance import JsonObject

MIME_TYPE = "text/html;profile=mcp-app"
MAX_HTML = 10 * 2**20  # characters
MAX_HOSTS = 50
# One host, or the subdomains of one. A space, a quote or a semicolon would rewrite the policy.
SOURCE = re.compile(
    r"(?ai)(?:https?|wss?)://(?:\*\.[a-z\d-]+\.)?[a-z\d-]+(?:\.[a-z\d-]+)*"
    r"(?::\d{1,5})?(?:/[\w./~%@-]*)?"
)

type Declared = dict[str, list[str] | None]  # hosts, by what they may be used for
USES = ("connectDomains", "resourceDomains", "frameDomains", "baseUriDomains")


class _Ui(TypedDict, total=False):
    csp: Declared | None


class _Meta(TypedDict, total=False):
    ui: _Ui


class _Contents(TypedDict, total=False):
    mimeType: str
    text: str | None
    blob: str
    _meta: _Meta | None


_CONTENTS = TypeAdapter(list[_Contents])


class Resource(NamedTuple):
    html: str
    policy: str
    hosts: list[str]  # all that the policy allows


def resource_of(result: JsonObject) -> Resource:
    """From the result of `resources/read`. Raises AppError."""
    try:
        contents, *_ = _CONTENTS.validate_python(result.get("contents")) or [_Contents()]
        html = contents.get("text") or b64decode(contents.get("blob", "")).decode()
    except ValueError as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise AppError(f"Its resource is malformed: {cause}") from None
    if (kind := contents.get("mimeType", "")).replace(" ", "").lower() != MIME_TYPE:
        raise AppError(f"Its resource has the type {kind[:100]!r}, not {MIME_TYPE}.")
    if not 0 < len(html) <= MAX_HTML:
        raise AppError(f"Its HTML is empty, or larger than {MAX_HTML // 2**20} MB.")
    declared = (contents.get("_meta") or _Meta()).get("ui", _Ui()).get("csp") or {}
    hosts = [*dict.fromkeys(host for use in USES for host in declared.get(use) or ())]
    if len(hosts) > MAX_HOSTS:
        raise AppError(f"It declares more than {MAX_HOSTS} hosts.")
    for host in hosts:
        if not SOURCE.fullmatch(host):
            raise AppError(f"It declares {host[:100]!r}, which is not like https://example.com.")
    return Resource(html, _policy(declared), hosts)


def _policy(declared: Declared) -> str:
    """Without the specification's 'self', which would be the chat's own server."""
    files = declared.get("resourceDomains") or []
    directives = {
        "default-src": None,
        "script-src": ["'unsafe-inline'", *files],
        "style-src": ["'unsafe-inline'", *files],
        "img-src": ["data:", *files],
        "font-src": ["data:", *files],
        "media-src": ["data:", *files],
        "connect-src": declared.get("connectDomains"),
        "frame-src": declared.get("frameDomains"),
        "base-uri": declared.get("baseUriDomains"),
        "object-src": None,
        "form-action": None,
    }
    return "; ".join(" ".join([name, *(it or ["'none'"])]) for name, it in directives.items())
