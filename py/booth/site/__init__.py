"""The static site: carried in the wheel, or built from a checkout. See docs/startup.md."""

from pathlib import Path

from booth.site.tools import BuildError

__all__ = ["BuildError", "ensure_site"]


def ensure_site() -> Path:
    """The folder of the built site. In a checkout it is first rebuilt, if a source has changed."""
    here = Path(__file__).parent
    if (carried := here / "built").is_dir():
        return carried
    from booth.site.build import (
        build_site,
    )  # needs the `build` extra, which a wheel does without

    return build_site(here.parents[2])
