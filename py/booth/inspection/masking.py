"""A request as it may be shown or shared: with its secrets masked."""

import json
import re
import shlex
from contextlib import suppress
from urllib.parse import urlsplit

from booth.inspection.tapes import Request
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json

MASK = "MASKED"

# A secret may go by any name in a header or a query, so these list what is known to be none.
_OPEN_HEADERS = ("accept", "accept-language", "content-type", "last-event-id")
_OPEN_PARAMETERS = ("message",)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) ", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r"secret|passw(?:or)?d|passphrase|credential|authorization|cookie|密码|密钥|令牌"
    r"|(?:api|access|private|signing|license|subscription)[\W_]?key"
    r"|(?:token|jwt|signature|(?<![a-z])(?:auth|pwd|pin|otp))$",
    re.IGNORECASE,
)
# Each begins with a literal, which a long attachment is searched for quickly.
_SECRET_TEXTS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"Bearer [\w.~+/=-]{8,}",
        r"sk-(?<!\wsk-)[\w-]{16,}",
        r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )
]
_SHORTEST_SECRET = 8  # a shorter header value, such as "1", would be found everywhere


def masked(request: Request) -> Request:
    headers, secrets = _masked_headers(request)
    return Request(_masked_url(request.url, secrets), headers, _masked_body(request.body, secrets))


def masked_text(text: str, request: Request) -> str:
    """Words that went with this request."""
    return _masked_text(text, _masked_headers(request)[1])


def _masked_headers(request: Request) -> tuple[dict[str, str], list[str]]:
    """And the secrets that they held."""
    headers, secrets = {}, []
    for name, value in request.headers.items():
        if name.lower() not in _OPEN_HEADERS:
            scheme = found[0] if (found := _SCHEME.match(value)) else ""
            secrets.append(value.removeprefix(scheme))
            value = scheme + MASK
        headers[name] = value
    return headers, [each for each in secrets if len(each) >= _SHORTEST_SECRET]


def as_curl(request: Request) -> str:
    """For a POSIX shell. The body is piped, since an argument may hold only about 128 kB."""
    url, headers, body = masked(request)
    lines = [f"curl --no-buffer --globoff --url {shlex.quote(url)}"]
    lines += [f"--header {shlex.quote(f'{name}: {value}')}" for name, value in headers.items()]
    if body:
        lines[0] = f"printf %s {shlex.quote(body)} |\n{lines[0]}"
        lines.append("--data-binary @-")
    return " \\\n  ".join(lines)


def _masked_url(url: str, secrets: list[str]) -> str:
    parts = urlsplit(url)
    _, has_user, host = parts.netloc.rpartition("@")
    query = []
    for pair in filter(None, parts.query.split("&")):
        name, has_value, _ = pair.partition("=")
        query.append(pair if name in _OPEN_PARAMETERS else f"{name}={MASK}" if has_value else MASK)
    netloc = f"{MASK}@{host}" if has_user else host
    shown = parts._replace(netloc=netloc, query="&".join(query), fragment="").geturl()
    return _masked_text(shown, secrets)


def _masked_body(body: str, secrets: list[str]) -> str:
    if not body:
        return ""
    # A tool's schema may describe a password, and holds none.
    fields = json.loads(body).items()
    return dump_json({k: v if k == "tools" else _masked_json(v, secrets) for k, v in fields})


def _masked_json(value: Json, secrets: list[str]) -> Json:
    if isinstance(value, str):
        return _masked_text(value, secrets)
    if isinstance(value, list):
        return [_masked_json(each, secrets) for each in value]
    if not isinstance(value, dict):
        return value
    label = str(value.get("description") or value.get("name") or "") if "value" in value else ""
    return {
        name: MASK
        if _SECRET_NAME.search(label if name == "value" else name)
        else _masked_json(each, secrets)
        for name, each in value.items()
    }


def _masked_text(text: str, secrets: list[str]) -> str:
    if text.startswith(("{", "[")):  # tool arguments, results and context are JSON in a string
        with suppress(ValueError, RecursionError):
            inner = json.loads(text)
            if (hidden := _masked_json(inner, secrets)) != inner:
                return dump_json(hidden)
    for secret in secrets:
        text = text.replace(secret, MASK)
    for pattern in _SECRET_TEXTS:
        text = pattern.sub(MASK, text)
    return text
