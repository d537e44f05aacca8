"""Pages are hash routes, so that a plain file host serves them."""

from typing import NamedTuple
from urllib.parse import quote, unquote


class Route(NamedTuple):
    page: str = "chat"  # or service, or kb
    thread: str = ""

    @staticmethod
    def of(fragment: str) -> Route:
        parts = fragment.strip("#/").split("/")
        page = parts.pop(0) if parts[0] in ("service", "kb") else "chat"
        return Route(page, unquote(parts[1]) if len(parts) > 1 and parts[0] == "t" else "")

    @property
    def fragment(self) -> str:
        page = [] if self.page == "chat" else [self.page]
        thread = ["t", quote(self.thread, safe="")] if self.thread else []
        return "#/" + "/".join(page + thread)
