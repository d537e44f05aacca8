"""Markdown that is drawn as it arrives. See docs/markdown.md."""

from booth.markdown.document import Document, render_whole
from booth.markdown.links import image
from booth.markdown.options import Options

__all__ = ["Document", "Options", "image", "render_whole"]
