"""What an `--app` file imports; under CPython too, for unit tests. See docs/extending.md."""

from booth.app.cards import ToolCall
from booth.app.chat import Chat, File
from booth.app.components import Action, Bound
from booth.app.elements import h
from booth.app.pictures import chart, diagram
from booth.app.registry import App
from booth.app.tools import ToolError
from booth.markup import Content, Markup

__all__ = [
    "Action",
    "App",
    "Bound",
    "Chat",
    "Content",
    "File",
    "Markup",
    "ToolCall",
    "ToolError",
    "chart",
    "diagram",
    "h",
]
