"""CrewAI flows with `@human_feedback`, through ag-ui-crewai.

A paused flow is kept by threadId, and the last pause replaces any other. It cannot be cancelled:
`cancelled` makes it take its first option.
"""

from booth.chat.backends.standard import Pause, Stateful, dig, interrupt_from
from booth.chat.thread import Question, Thread
from booth.wire.events import Custom, Interrupt
from booth.wire.tolerance import Json, JsonObject

REASON = "crewai:human_feedback"


def read_custom(event: Custom) -> Interrupt | None:
    """Its `on_interrupt` event holds a whole AG-UI interrupt."""
    value = event["value"]
    if dig(value, "reason") != REASON:
        return None
    interrupt = interrupt_from(str(value.get("id")), value, REASON)
    interrupt["metadata"] = {"crewai": dig(value, "metadata", "crewai")}
    return interrupt


class CrewAI(Stateful):
    name = "crewai"

    def asked(self, question: Question) -> bool:
        return question.interrupt["reason"] == REASON

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        """It reads only `resume`, however it asked."""
        return Pause([question._replace(channel="resume") for question in questions])

    def schema(self, question: Question) -> JsonObject | None:
        return super().schema(question) or {"type": "string"}

    def details(self, question: Question) -> Json:
        return dig(question.interrupt, "metadata", "crewai", "output")
