"""What the gateway asks of an agent that runs in the same process."""

from collections.abc import AsyncIterator, Callable
from typing import TypeAlias

from booth.wire.events import Event
from booth.wire.messages import RunInput

# Called with the request and the visitor's id. Stop cancels the task that iterates it.
Agent: TypeAlias = Callable[[RunInput, str], AsyncIterator[Event]]
