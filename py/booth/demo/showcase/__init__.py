"""The scripted agent: offline, with a scenario for each thing that the page can show."""

from booth.demo.showcase.director import SETTINGS, agent, handles

__all__ = ["SETTINGS", "agent", "handles"]
