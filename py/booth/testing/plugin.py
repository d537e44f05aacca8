"""The pytest plugin. Every project that has Booth loads it, so it imports nothing until used."""

from collections.abc import Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from booth.testing.stage import Stage


@pytest.fixture
def booth_chat(request: pytest.FixtureRequest) -> Iterator[Stage]:
    """Call it with an agent, to get a `booth.testing.ChatPage` that talks to that agent."""
    if not find_spec("playwright"):
        pytest.fail(
            "booth_chat needs an extra. In Booth's folder: pip install '.[testing]'", pytrace=False
        )
    from booth.testing.stage import Stage, browser_for

    with ExitStack() as cleanup:
        stage = Stage(browser_for(request, cleanup), cleanup)
        yield stage
    if stage.errors:
        pytest.fail("The page reported:\n" + "\n\n".join(stage.errors), pytrace=False)
