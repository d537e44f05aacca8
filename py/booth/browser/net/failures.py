"""Failures of a request, worded with what its dialect knows about such servers."""

import js

from booth.browser.net.agents import page_words
from booth.wire.dialects import Dialect
from booth.wire.errors import error_body, read_error_body
from booth.wire.events import RunError
from booth.wire.gateway import TOKEN_CODE
from booth.wire.jsontext import dump_json


def cors(dialect: Dialect, server: str) -> RunError:
    t = page_words()
    message = t(
        "The server at {server} could not be reached, or does not allow this page (CORS).",
        server=server,
    )
    hint = t(dialect.cors_hint, origin=js.location.origin)
    return {"type": "RUN_ERROR", "message": message, "hint": hint, "code": "cors"}


def stalled(dialect: Dialect) -> RunError:
    t = page_words()
    message = t(
        "The server sent nothing for {n} minutes, so the page stopped waiting.",
        n=dialect.max_silent_minutes,
    )
    hint = t("What had arrived is kept. Check the server, then retry.")
    return {"type": "RUN_ERROR", "message": message, "hint": hint, "code": "timeout"}


def refusal_body(dialect: Dialect, status: int, body: str) -> str:
    """The body of an HTTP error, with the dialect's hint if it has one."""
    t = page_words()
    if status == 401 and dialect.asks_for_key:
        # Not the server's own words: they may quote the key, and would be stored with the thread.
        message = t("The server asks for a key, or did not accept the one that was given.")
        hint = t("Enter your key below. It stays in this tab, and goes only to that server.")
        return dump_json(error_body(status, message, hint, TOKEN_CODE))
    if status in dialect.status_hints:
        return dump_json({"hint": t(dialect.status_hints[status]), **read_error_body(status, body)})
    return body
