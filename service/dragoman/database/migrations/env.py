"""The script that Alembic runs for each of its commands."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="schema_revision")
context.run_migrations()
