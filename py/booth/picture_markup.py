"""The markup that asks the page for a diagram or a chart. features/diagrams draws it."""

from booth.markup import Markup, h

UNDRAWN = "undrawn"


def picture(language: str, source: str) -> Markup:
    """`language` is "mermaid" or "vega-lite". The source shows until the picture is drawn."""
    return h(
        "div",
        source_listing(source),
        class_=f"picture {UNDRAWN}",
        data_language=language,
        data_opaque=hash((language, source)),
    )


def source_listing(source: str) -> Markup:
    return h("pre", h("code", source), class_="listing", tabindex=0)
