"""The names that moved to `booth.wire.dialects.simple` and `booth.wire.simple`."""

from booth.wire.dialects.simple import SIMPLE, Translator
from booth.wire.simple import HELD_APPROVAL, session_messages

__all__ = ["HELD_APPROVAL", "SIMPLE", "Translator", "session_messages"]
