"""What the inspector knows of a run. Pure: it runs under CPython and in the page."""
