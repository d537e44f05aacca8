"""How the wire models forgive: `null` reads as absent, and an unknown member is left out."""

from collections.abc import Callable, Container
from typing import Any

from pydantic import BeforeValidator, ConfigDict, ValidationInfo

Json = Any
JsonObject = dict[str, Any]

# Strict, since the specification forbids repair: "42" is no number and 1 is no boolean.
KEEP_UNKNOWN = ConfigDict(strict=True, extra="allow")
# For what is sent back to the agent, which must not see unknown fields again.
DROP_UNKNOWN = ConfigDict(strict=True, extra="ignore")


def without_nulls(value: Json) -> Json:
    if isinstance(value, dict) and None in value.values():
        return {key: item for key, item in value.items() if item is not None}
    return value


NULL_IS_ABSENT = BeforeValidator(without_nulls)


def is_known(member: Json, field: str, tags: Container[str], info: ValidationInfo) -> bool:
    """A missing or mistyped tag counts as known, so that validation reports it as malformed."""
    tag = member.get(field) if isinstance(member, dict) else None
    if not isinstance(tag, str) or tag in tags:
        return True
    if info.context is not None:
        info.context.append(f"{info.field_name}: left out an item whose {field} is {tag!r}")
    return False


def known_members(
    field: str, tags: Container[str], prepare: Callable[[Json], Json] = without_nulls
) -> BeforeValidator:
    def keep_known(members: Json, info: ValidationInfo) -> Json:
        if not isinstance(members, list):
            return members
        return [each for each in map(prepare, members) if is_known(each, field, tags, info)]

    return BeforeValidator(keep_known)
