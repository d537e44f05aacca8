"""Alembic runs this file, inside the transaction that `database.py` has begun."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="booth_version")
context.run_migrations()
