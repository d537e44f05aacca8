"""A message that is still being written."""

from typing import NamedTuple

from booth.wire.messages import MediaPart


class Draft(NamedTuple):
    text: str = ""
    files: tuple[MediaPart, ...] = ()


def merged(first: Draft, second: Draft) -> Draft:
    """Both, without repeating what one already holds."""
    if first.text in second.text or second.text in first.text:
        text = max(first.text, second.text, key=len)
    else:
        text = f"{first.text}\n{second.text}"
    return Draft(text, (*first.files, *(each for each in second.files if each not in first.files)))
