"""Tells which backend a thread or a question belongs to."""

from collections.abc import Mapping
from typing import Any

from booth.chat.backends.adk import Adk
from booth.chat.backends.agent_framework import AgentFramework
from booth.chat.backends.agno import Agno, AgnoInBooth
from booth.chat.backends.crewai import CrewAI
from booth.chat.backends.langgraph import LangGraph
from booth.chat.backends.standard import Backend, Unidentified
from booth.chat.backends.strands import Strands
from booth.chat.thread import Question, Thread

STANDARD, UNIDENTIFIED = Backend(), Unidentified()
FRAMEWORKS = (LangGraph(), Agno(), AgnoInBooth(), AgentFramework(), Adk(), Strands(), CrewAI())
_BY_NAME = {backend.name: backend for backend in (UNIDENTIFIED, *FRAMEWORKS)}
TELLING_EVENTS = frozenset({"RAW", "STATE_SNAPSHOT", "CUSTOM", "TOOL_CALL_START", "RUN_ERROR"})


def backend_of(thread: Thread) -> Backend:
    return _BY_NAME.get(thread.backend, STANDARD)


def asker_of(question: Question) -> Backend:
    return next((backend for backend in FRAMEWORKS if backend.asked(question)), STANDARD)


def identify(thread: Thread, event: Mapping[str, Any]) -> Thread:
    if backend_of(thread) in FRAMEWORKS:
        return thread
    sender = next((backend for backend in FRAMEWORKS if backend.sent(event)), None)
    return thread._replace(backend=sender.name) if sender else thread


def identify_at_finish(thread: Thread, questions: list[Question]) -> Thread:
    """A server that has finished a run with no sign of a framework is taken to be standard."""
    backend = next((each for each in map(asker_of, questions) if each is not STANDARD), None)
    if not backend and backend_of(thread) in FRAMEWORKS:
        return thread
    return thread._replace(backend=(backend or STANDARD).name)
