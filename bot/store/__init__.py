"""The database: incidents, offers, the outbox and the audit chain.

What every incident runs is a module's constant with bound parameters: building a statement costs as much as running it.
"""

from bot.light_imports import defer

defer("sqlalchemy.ext.asyncio")  # it imports the ORM; its `engine` module is all that the store uses
