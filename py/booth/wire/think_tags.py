"""Reasoning that a model writes into its answer, between `<think>` tags at the very start."""

from typing import Literal

_OPENERS = ("<think>", "<thinking>")


class ThinkSplitter:
    """Splits one message into reasoning and answer, the same way however its text is cut.

    Only a tag that opens the message counts. If it is never closed, all the rest is reasoning.
    """

    def __init__(self) -> None:
        self._state: Literal["start", "reasoning", "gap", "answer"] = "start"
        self._held = ""  # text that may be the start of a tag
        self._closer = ""

    @property
    def is_thinking(self) -> bool:
        return self._state == "reasoning"

    def feed(self, delta: str, final: bool = False) -> tuple[str, str]:
        """The reasoning and the answer that `delta` adds. `final` releases what was held back."""
        if self._state == "answer":
            return "", delta
        text, self._held, reasoning = self._held + delta, "", ""
        if self._state == "start":
            start = text.lstrip("\ufeff \t\r\n")
            if opener := next(filter(start.startswith, _OPENERS), ""):
                self._state, self._closer = "reasoning", "</" + opener[1:]
                text = start[len(opener) :]
            elif not final and any(each.startswith(start) for each in _OPENERS):
                self._held, text = text, ""
            else:
                self._state = "answer"
        if self._state == "reasoning":
            reasoning, closer, text = text.partition(self._closer)
            last = reasoning.rfind("<")
            if closer:
                self._state = "gap"
            elif not final and last >= 0 and self._closer.startswith(reasoning[last:]):
                reasoning, self._held = reasoning[:last], reasoning[last:]
        if self._state == "gap" and (text := text.lstrip()):
            self._state = "answer"
        return reasoning, text


def without_thinking(text: str) -> str:
    """The answer alone, for a whole message."""
    return ThinkSplitter().feed(text, final=True)[1]
