"""What the page tells the Markdown layer."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    copy_label: str
    load_image_label: str  # "{host}" is filled in
    code_label: str
    table_label: str
    task_label: str
    may_load_image: Callable[[str], bool]  # given the URL
    available: Callable[[str], bool]  # can this module be imported now? If not, start loading it
