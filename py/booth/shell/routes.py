"""Pages are hash routes, so that a plain file host serves them."""

from typing import NamedTuple
from urllib.parse import quote, unquote

CHAT = "chat"


class Route(NamedTuple):
    page: str = CHAT  # or the name of a page that a feature added
    thread: str = ""

    @staticmethod
    def of(fragment: str) -> Route:
        parts = fragment.strip("#/").split("/")
        page = CHAT if parts[0] in ("", "t") else parts.pop(0)
        return Route(page, unquote(parts[1]) if len(parts) > 1 and parts[0] == "t" else "")

    @property
    def fragment(self) -> str:
        page = [] if self.page == CHAT else [self.page]
        thread = ["t", quote(self.thread, safe="")] if self.thread else []
        return "#/" + "/".join(page + thread)
