"""Strands Agents, through ag-ui-strands. It follows the request's history, but refuses every
request on a thread whose interrupts are unanswered, and hands a tool `cancelled` as a truthy dict.
"""

import re

from booth.chat.backends.standard import Pause, Stateful, amended, dig
from booth.chat.thread import Question, Thread
from booth.wire.tolerance import Json

_ID = re.compile(r"v1:(?:before_tool_call|tool_call):(.+):[0-9a-f-]{36}")


class Strands(Stateful):
    name = "strands"
    waiting_code = "PENDING_INTERRUPTS"

    def asked(self, question: Question) -> bool:
        return bool(_ID.fullmatch(question.interrupt["id"]))

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        """An interrupt that a tool or a hook raises names its call only inside its id."""
        named = ((q, _ID.fullmatch(q.interrupt["id"])) for q in questions)
        return Pause([amended(q, toolCallId=found[1]) if found else q for q, found in named])

    def details(self, question: Question) -> Json:
        return dig(question.interrupt, "metadata", "reason")
