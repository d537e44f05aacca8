"""A chat front end for AI agents whose logic is Python, running in the browser."""
