"""Conversations on the server, in SQLite or PostgreSQL. Imported only when history is on."""
