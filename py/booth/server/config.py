"""The server's settings. Each is an argument of `create_app`, or else a `BOOTH_*` variable."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from booth.server.errors import SetupError
from booth.server.limits import Limits, limits_from_environment

ORIGIN = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?", re.ASCII)
HEADER_LINE = re.compile(r"([\w-]+):\s*([ -~]+)", re.ASCII)


class Options(TypedDict, total=False):
    """None leaves a setting to its variable. An empty value turns it off."""

    token: str | None
    hosts: Sequence[str] | None
    origins: Sequence[str] | None
    shared_threads: bool | None
    agent_token: str | None
    agent_headers: Mapping[str, str] | None
    forward_headers: Sequence[str] | None
    limits: Limits | None
    public: bool | None
    embed_origins: Sequence[str] | None
    embed_secret: str | None


@dataclass(frozen=True)
class Config:
    token: str = field(repr=False)
    hosts: list[str]
    origins: list[str]
    shared_threads: bool
    agent_headers: dict[str, str] = field(repr=False)  # the agent's token included
    forward_headers: list[str]
    limits: Limits
    public: bool
    embed_origins: list[str]
    embed_secret: str = field(repr=False)


def read_config(options: Options) -> Config:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"create_app() got an unexpected keyword argument {min(unknown)!r}")
    token = _text(options.get("token"), "BOOTH_TOKEN")
    origins = _origins(options.get("origins"), "BOOTH_ORIGINS")
    if not (token.isascii() and token.isprintable()):
        raise SetupError("BOOTH_TOKEN travels in a header, so it must be printable ASCII.")
    if origins and not token:
        raise SetupError("BOOTH_ORIGINS needs BOOTH_TOKEN: a page on another origin has no cookie.")
    embed_secret = _text(options.get("embed_secret"), "BOOTH_EMBED_SECRET")
    if 0 < len(embed_secret) < 32:
        raise SetupError("BOOTH_EMBED_SECRET must have at least 32 characters.")
    return Config(
        token=token,
        hosts=_names(options.get("hosts"), "BOOTH_HOSTS"),
        origins=origins,
        shared_threads=_flag(options.get("shared_threads"), "BOOTH_SHARED_THREADS"),
        agent_headers=_agent_headers(options),
        forward_headers=_names(options.get("forward_headers"), "BOOTH_FORWARD_HEADERS"),
        limits=options.get("limits") or limits_from_environment(),
        public=_flag(options.get("public"), "BOOTH_PUBLIC"),
        embed_origins=_origins(options.get("embed_origins"), "BOOTH_EMBED_ORIGINS"),
        embed_secret=embed_secret,
    )


def _flag(given: bool | None, variable: str) -> bool:
    return os.environ.get(variable) == "1" if given is None else given


def _origins(given: Sequence[str] | None, variable: str) -> list[str]:
    """As a browser writes them, since they are compared as text."""
    origins = [each.removesuffix("/") for each in _names(given, variable)]
    for origin in origins:
        if not ORIGIN.fullmatch(origin):
            raise SetupError(f"{variable}: {origin} is not an origin like https://example.com")
    return [each.removesuffix(":443" if each.startswith("https") else ":80") for each in origins]


def _text(given: str | None, variable: str) -> str:
    return (os.environ.get(variable, "") if given is None else given).strip()


def _names(given: Sequence[str] | None, variable: str) -> list[str]:
    joined = given if given is None or isinstance(given, str) else ",".join(given)
    return _text(joined, variable).lower().replace(",", " ").split()


def _agent_headers(options: Options) -> dict[str, str]:
    if (given := options.get("agent_headers")) is None:
        lines = os.environ.get("BOOTH_AGENT_HEADERS", "").splitlines()
    else:
        lines = [f"{name}: {value}" for name, value in given.items()]
    if token := _text(options.get("agent_token"), "BOOTH_AGENT_TOKEN"):
        lines.append(f"Authorization: Bearer {token}")
    headers = {}
    for line in filter(None, map(str.strip, lines)):
        if not (header := HEADER_LINE.fullmatch(line)):
            raise SetupError(
                "BOOTH_AGENT_HEADERS takes one `Name: value` a line, and BOOTH_AGENT_TOKEN one"
                " token, in printable ASCII."
            )
        headers[header[1].lower()] = header[2]
    return headers
