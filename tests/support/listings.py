import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def listings(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
