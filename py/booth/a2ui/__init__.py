"""A2UI: interfaces that an agent describes as data. See docs/a2ui.md."""
