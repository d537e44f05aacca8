"""Test an agent through the real page."""

from booth.testing.chat import ChatPage

__all__ = ["ChatPage"]
