"""The database: incidents, offers, the outbox and the audit chain."""

from bot.light_imports import defer

defer("sqlalchemy.ext.asyncio")  # it imports the ORM; its `engine` module is all that the store uses
