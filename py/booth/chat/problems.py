"""What went wrong, and what the person can do about it."""

import re
from typing import NamedTuple

from booth.wire.errors import read_error_body
from booth.wire.gateway import AGENT_CODE, OWNER_CODE, TOKEN_CODE

MAX_QUOTE = 2000  # characters of a refusal's own words
_PLACE = re.compile(r"\{(said|advised|code)\}")


class Problem(NamedTuple):
    """`message` and `hint` are English templates, which the view translates, then fills."""

    message: str
    hint: str = ""
    code: str = ""
    said: str = ""  # the other side's own words
    advised: str = ""  # and its own hint

    def fill(self, template: str) -> str:
        # Not str.format(): an imported thread brings its own templates.
        return _PLACE.sub(lambda place: getattr(self, place[1]), template)


def reported(message: str, code: str | None, hint: object) -> Problem:
    advised = hint if isinstance(hint, str) else ""
    return Problem(
        "{said}" if message.strip() else "The agent failed, and did not say why.",
        "{advised}" if advised else "The agent reported this error. Try again.",
        code or "",
        message,
        advised,
    )


def violation(detail: str) -> Problem:
    return Problem(
        "The agent's stream broke the protocol: {said}",
        "What had arrived is kept. If this happens again, tell whoever runs the agent.",
        "protocol",
        detail[:MAX_QUOTE],
    )


_INCOMPLETE = "What had arrived is kept. Retry asks the agent again."
CUT_SHORT = {
    "ended": Problem("The answer is incomplete: the stream ended early.", _INCOMPLETE),
    "dropped": Problem("The answer is incomplete: the connection was lost.", _INCOMPLETE),
    "silent": Problem("The answer is incomplete: nothing came for 30 minutes.", _INCOMPLETE),
    "reloaded": Problem("The answer is incomplete: the page was closed meanwhile.", _INCOMPLETE),
    "gone": Problem("The answer is incomplete: the server no longer has this run.", _INCOMPLETE),
}
_TELL_OPERATOR = "What had arrived is kept. If this happens again, tell whoever runs the server."
# By the code of a RUN_ERROR that is not the agent's own failure: a model's finish reason, or an
# ending that the gateway made.
ENDED_BY = {
    "length": Problem(
        "The answer is incomplete: the model reached its length limit.",
        "Ask it to continue, or ask for a shorter answer.",
    ),
    "content_filter": Problem(
        "The answer is incomplete: the model's content filter stopped it.",
        "Try asking in other words.",
    ),
    "abort": Problem("The answer is incomplete: the model's server broke it off.", _INCOMPLETE),
    "booth.abandoned": Problem(
        "The server stopped this run, because no page was connected to it for too long.",
        _INCOMPLETE,
    ),
    "booth.lost": Problem(
        "The answer is incomplete: the server was stopped or restarted.", _INCOMPLETE
    ),
    "booth.log_limit": Problem(
        "The server stopped this run, because it sent more data than the server keeps.",
        _TELL_OPERATOR,
    ),
    "booth.frame_limit": Problem(
        "The server stopped this run, because one event was larger than the server allows.",
        _TELL_OPERATOR,
    ),
    "booth.failed": Problem(
        "The run failed on the server. Its log has the details.", _TELL_OPERATOR
    ),
}
EXPIRED_CODE = "INTERRUPT_EXPIRED"  # the server's word that an answer came too late
FAILED = {
    "offline": Problem("You are offline.", "Check your connection, then retry."),
    "unreachable": Problem(
        "The agent could not be reached.", "Check that its server is running, then retry."
    ),
    "cors": Problem(
        "The agent at {said} could not be reached, or does not allow this page (CORS).",
        "Check that it is running and allows this origin, or relay it with booth serve --agent.",
    ),
    "page": Problem(
        "The server sent a web page, not an event stream.",
        "It may be a login page: sign in again, or check the agent's address.",
    ),
    "content-type": Problem(
        "The server sent {said}, not an event stream.", "Check the agent's address."
    ),
    "bug": Problem("The page failed while reading the answer: {said}", _INCOMPLETE),
}
TOO_MANY_ROUNDS = Problem(
    "The agent called this page's tools {said} times in a row, so it was stopped.",
    "Send a message to let it go on.",
)
QUESTIONS_ALIKE = Problem(
    "The agent asked several questions with no ids to tell them apart, so none can be answered.",
    "Ask for one thing at a time. With LangGraph, emit_interrupt_outcome=True sends the ids.",
)
TOOL_UNFINISHED = Problem(
    "The page was closed while a tool was running, so its result is unknown.",
    "It was not run again. Send a message to go on.",
)

_CHANGED_SINCE_LOADING = {
    OWNER_CODE: Problem("Someone else is signed in now.", "Reload the page.", OWNER_CODE),
    AGENT_CODE: Problem("The server now has another agent.", "Reload the page.", AGENT_CODE),
}
_SOMETHING_FAILED = Problem("That did not work.", "Please try again in a moment.")
_HINTS = {
    401: "You are not signed in, or your credentials have expired. Sign in again, then retry.",
    403: "You may not use this agent. Check your credentials.",
    404: "No agent answers at this address. Check the agent's URL.",
    405: "No agent answers at this address. Check the agent's URL.",
    413: "The conversation is too large for this server. Start a new one, or attach less.",
    422: "The server did not accept the request. It may not speak this version of AG-UI.",
    429: "There were too many requests. Wait a moment, then retry.",
    502: "The agent behind the server is down or cannot be reached. Retry in a moment.",
    503: "The server is busy or down. Retry in a moment.",
    504: "The agent took too long to answer. Retry in a moment.",
}


def may_have_arrived(problem: Problem) -> bool:
    """Whether the agent may have taken the request, though it was not heard to begin. A browser
    does not say whether a connection failed before the request went out, or after.
    """
    no_response = (FAILED[cause].message for cause in ("offline", "unreachable", "cors"))
    return problem.code in ("502", "504", *ENDED_BY) or problem.message in no_response


_LIMITS = {
    "413": Problem("That is too large to send.", _HINTS[413]),
    "429": Problem("There have been too many messages.", "Please try again in a moment."),
}


def for_customers(problem: Problem) -> Problem:
    """Without the server's own words, its address, or advice that only its operator can follow."""
    if limit := _LIMITS.get(problem.code):
        is_wait = problem.hint.startswith("Retry")
        return limit._replace(hint=problem.hint, advised=problem.advised) if is_wait else limit
    if problem.code in ("401", TOKEN_CODE):
        return _SOMETHING_FAILED._replace(hint=_HINTS[401])
    told = (*CUT_SHORT.values(), *ENDED_BY.values(), *_CHANGED_SINCE_LOADING.values())
    plain = {each.message for each in (*told, FAILED["offline"], TOOL_UNFINISHED, TOO_MANY_ROUNDS)}
    return problem if problem.message in plain else _SOMETHING_FAILED


def refusal(status: int, text: str, retry_after: str = "") -> Problem:
    body = read_error_body(status, text)
    if changed := _CHANGED_SINCE_LOADING.get(body.get("code", "")):
        return changed
    said = body["message"][:MAX_QUOTE]
    usual = "The server failed. Retry in a moment." if status >= 500 else "Check it, then retry."
    hint, advised = _HINTS.get(status, usual), body.get("hint", "")
    if advised:
        hint = "{advised}"
    elif retry_after:
        advised = retry_after
        hint = "Retry in {advised} seconds." if advised.isdecimal() else "Retry after {advised}."
    message = "HTTP {code}: {said}" if said else "The server answered HTTP {code}."
    if body.get("code") == TOKEN_CODE:
        return Problem("{said}", hint, TOKEN_CODE, said, advised)
    return Problem(message, hint, str(status), said, advised)
