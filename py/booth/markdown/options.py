"""What the page tells the Markdown layer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from booth.markup import Markup, Node

# Given a fence's source and whether the fence is closed. None leaves it a code block.
type FenceRenderer = Callable[[str, bool], Node | None]


@dataclass(frozen=True)
class Options:
    copy_label: str
    load_image_label: str  # "{host}" is filled in
    code_label: str
    table_label: str
    task_label: str
    may_load_image: Callable[[str], bool]  # given the URL
    available: Callable[[str], bool]  # can this module be imported now? If not, start loading it
    alert_labels: Mapping[str, str] = field(default_factory=dict)  # by kind, such as "note"
    # Both hooks are asked again at each `Document.refresh`.
    fences: Mapping[str, FenceRenderer] = field(default_factory=dict)  # by language, in lower case
    citation: Callable[[int], Markup | None] | None = None  # draws `[1]`; None leaves it text
    # The same, given a message's key first. The view makes each message's `citation` from it.
    citation_in: Callable[[str, int], Markup | None] | None = None
