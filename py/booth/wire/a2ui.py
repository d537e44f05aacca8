"""The names by which A2UI travels over AG-UI."""

from booth.wire.messages import Part, text_of

ACTIVITY = "a2ui-surface"
RENDER, GENERATE = "render_a2ui", "generate_a2ui"  # tools
OPERATIONS = "a2ui_operations"
EXHAUSTED = "a2ui_recovery_exhausted"
PERFORMED = '\n\nUser performed action "'  # in a user message, between a label and its report


def has_operations(result: str | list[Part] | None) -> bool:
    """Whether a tool's result is worth parsing."""
    text = text_of(result or "")
    return OPERATIONS in text or EXHAUSTED in text


def is_surface_call(name: str, result: str | list[Part] | None) -> bool:
    return name in (RENDER, GENERATE) or has_operations(result)
