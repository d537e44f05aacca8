"""Pydantic AI asks and is answered as the specification says, and keeps nothing between runs."""

from booth.chat.items import Status

_OUTCOME = '{"pydantic_ai": {"outcome": "'
_STATUSES: dict[str, Status] = {"denied": "denied", "retried": "failed", "failed": "failed"}


def status_in(encrypted_value: str) -> Status | None:
    """It tells a failed call from a good one only here, in plain text despite the field's name."""
    if not encrypted_value.startswith(_OUTCOME):
        return None
    return _STATUSES.get(encrypted_value.removeprefix(_OUTCOME).partition('"')[0], "done")
