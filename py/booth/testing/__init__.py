"""Test an agent through the real page. See docs/testing.md."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from booth.testing.chat import ChatPage

__all__ = ["ChatPage"]


def __getattr__(name: str) -> object:
    """pytest imports this package wherever Booth is installed, with or without Playwright."""
    if name != "ChatPage":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from booth.testing.chat import ChatPage

    return ChatPage
