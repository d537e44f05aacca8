"""What is going on, in a few words: for the status line and for `<html data-run>`."""

from typing import NamedTuple

from booth.chat.items import Entry, Step, Subagent
from booth.chat.thread import Thread
from booth.markup import Markup, h
from booth.view.questions import has_expired
from booth.view.words import Words

SILENCE = 20  # seconds


class Status(NamedTuple):
    run: str  # idle, running, reconnecting or waiting
    text: str = ""
    since: float = 0
    is_silent: bool = False


def status_of(thread: Thread, now: float, t: Words) -> Status:
    run = thread.run
    undecided = [question for question in thread.questions if not question.decision]
    if run and run.link == "reconnecting":
        # No timer: the run's age would read as the length of the outage.
        text = t("Reconnecting to the run…") if run.cursor else t("Trying to reach the server…")
        return Status("reconnecting", text)
    if any(not has_expired(question, now) for question in undecided):
        return Status("waiting", t("Waiting for your answer"))
    if thread.executing and (call := thread.call(thread.executing[0])):
        return Status("running", t("Running {tool}", tool=call.name), call.began)
    if not run or not thread.streaming:
        return Status("waiting", t("The request has expired")) if undecided else Status("idle")
    doing = _doing(thread, t)
    if now - run.heard >= SILENCE:
        silent = t("{doing}. The agent has been silent for", doing=doing.rstrip("…"))
        return Status("running", silent, run.heard, is_silent=True)
    return Status("running", doing, run.began)


def _doing(thread: Thread, t: Words) -> str:
    run = thread.active
    if run.link == "connecting":
        return t("Connecting…")
    last = thread.timeline.last
    if isinstance(last, Entry) and last.streaming and last.text and last.text.size:
        return t("Thinking…") if last.role == "reasoning" else t("Writing…")
    if thread.unanswered:
        latest = thread.call(max(thread.unanswered, key=thread.unanswered.__getitem__))
        if latest and latest.status == "arriving":
            return t("Preparing {tool}", tool=latest.name)
        if latest and latest.status == "running":
            return t("Running {tool}", tool=latest.name)
    if isinstance(last, Step | Subagent) and last.status == "running":
        return t("Working on {step}", step=last.name)
    return t("Thinking…")


def status_line(status: Status, now: float, t: Words) -> tuple[Markup, ...]:
    if not status.text:
        return ()
    kind = "silent" if status.is_silent else status.run
    took = [h("span", t.elapsed(now - status.since), class_="took")] if status.since else []
    return h("span", class_=f"pulse {kind}"), h("span", status.text), *took
