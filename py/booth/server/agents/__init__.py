"""What the gateway asks of an agent that runs in the same process."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from typing import cast

from pydantic import BaseModel

from booth.wire.events import Event
from booth.wire.messages import RunInput

# Called with the request and the visitor's id. Stop cancels the task that iterates it.
type Agent = Callable[[RunInput, str], AsyncIterator[Event]]


def finalizing[T](items: AsyncIterator[T]) -> AbstractAsyncContextManager[AsyncIterator[T]]:
    """Runs a generator's clean-up at once and in its own task, which the collector would not."""
    return aclosing(items) if isinstance(items, AsyncGenerator) else nullcontext(items)


def event_of(event: BaseModel) -> Event:
    """An event of the `ag_ui` package, as it goes on the wire."""
    return cast("Event", event.model_dump(mode="json", by_alias=True, exclude_none=True))


def with_defaults(run: RunInput) -> dict[str, object]:
    """The request, with the fields that older versions of `ag_ui` require."""
    return {"state": {}, "tools": [], "context": [], "forwardedProps": {}, **run}
