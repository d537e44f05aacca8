"""What the desk asks of a model, scripted or real."""

from typing import NamedTuple, Protocol

from pydantic_ai.models import Model

from booth.demo.desk.knowledge import Passage


class RunFailure(Exception):
    """Ends a run, in words that are fit for the visitor."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class Routing(NamedTuple):
    route: str
    reason: str


class Mind(Protocol):
    @property
    def model(self) -> Model: ...

    async def route(self, message: str, transcript: str) -> Routing: ...

    async def brief(self, message: str, transcript: str) -> str:
        """What the customer wants, for the person who takes over."""

    async def summarise(
        self, earlier: str | None, questions: list[str], transcript: str
    ) -> str: ...

    async def answer(self, question: str, passages: list[Passage]) -> str | None:
        """None where there is no model to write one."""
