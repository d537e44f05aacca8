"""The site, the run gateway and the built-in agents. CPython only."""

from booth.server.app import create_app
from booth.server.limits import Limits

__all__ = ["Limits", "create_app"]
