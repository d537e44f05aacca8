"""Draws the inspector: its drawer, and the banner over a thread that is not the live one."""
