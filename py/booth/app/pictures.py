"""Charts and diagrams for cards and panels."""

from collections.abc import Mapping

from booth.app.values import as_json
from booth.markdown.pictures import picture
from booth.markup import Markup


def chart(spec: Mapping[str, object]) -> Markup:
    """A Vega-Lite chart. Its rows go in `spec["data"]["values"]`."""
    return picture("vega-lite", as_json(spec))


def diagram(source: str) -> Markup:
    """A Mermaid diagram."""
    return picture("mermaid", source)
