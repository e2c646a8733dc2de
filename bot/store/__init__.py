"""The database: incidents, offers, the outbox and the audit chain.

Frequent statements are constants with bound parameters, since building one costs as much as running it.
"""

from bot.light_imports import defer

defer("sqlalchemy.ext.asyncio")  # it imports the ORM; its `engine` module is all that the store uses
