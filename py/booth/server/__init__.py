"""The site, the run gateway and the adapters for agents. CPython only."""

from booth.server.app import create_app
from booth.server.errors import SetupError
from booth.server.limits import Limits, PublicLimits
from booth.server.targets import Target
from booth.server.visitors import User, current_user, is_trusted, visitor_of

__all__ = [
    "Limits",
    "PublicLimits",
    "SetupError",
    "Target",
    "User",
    "create_app",
    "current_user",
    "is_trusted",
    "visitor_of",
]
