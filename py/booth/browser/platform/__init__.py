"""Thin wrappers over the browser: the DOM, timers, files and code that loads on first use."""
