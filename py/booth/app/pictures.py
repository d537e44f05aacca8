"""Charts and diagrams for cards and panels."""

from collections.abc import Mapping

from booth.app.values import as_json
from booth.markup import Markup
from booth.picture_markup import picture


def chart(spec: Mapping[str, object]) -> Markup:
    """A Vega-Lite chart. Its rows go in `spec["data"]["values"]`."""
    return picture("vega-lite", as_json(spec))


def diagram(source: str) -> Markup:
    """A Mermaid diagram."""
    return picture("mermaid", source)
