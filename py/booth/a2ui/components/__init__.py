"""The basic catalog: a function for each component."""
