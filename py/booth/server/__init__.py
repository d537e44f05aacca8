"""The site, the run gateway and the built-in agents. CPython only."""
