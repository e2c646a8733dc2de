"""Alembic's entry point. It runs inside the transaction that `migrate` was given."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
