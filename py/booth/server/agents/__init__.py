"""What the gateway asks of an agent that runs in the same process."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext

from booth.wire.events import Event
from booth.wire.messages import RunInput

# Called with the request and the visitor's id. Stop cancels the task that iterates it.
type Agent = Callable[[RunInput, str], AsyncIterator[Event]]


def finalizing(events: AsyncIterator[Event]) -> AbstractAsyncContextManager[AsyncIterator[Event]]:
    """Runs a generator's clean-up at once and in its own task, which the collector would not."""
    return aclosing(events) if isinstance(events, AsyncGenerator) else nullcontext(events)
