"""Copies a database into an empty one, row for row, so that the audit chain stays what it was."""

from sqlalchemy import func, insert, select, update

from bot.errors import UserError
from bot.store import audit, tables
from bot.store.database import Database

_BATCH = 1000


async def transfer(source: Database, target: Database) -> audit.ChainCheck:
    verdict = await audit.verify(source)
    if verdict.problem:
        raise UserError(
            f"The audit log in {source.name} is broken, so nothing was copied: {verdict.problem}."
        )
    copied = [table for table in tables.metadata.sorted_tables if table is not tables.leader]
    # Holding the source's write lock gives one consistent picture, even beside a running service.
    async with source.write() as old, target.write() as new:
        for table in copied:
            if await new.scalar(select(func.count()).select_from(table)):
                raise UserError(f"{target.name} already holds data ({table.name}). Give an empty database.")
        for table in copied:
            # The target numbers the queues' rows itself, or its sequences would collide with them.
            columns = [column for column in table.c if column is not table.autoincrement_column]
            query, offset = select(*columns).order_by(*table.primary_key).limit(_BATCH), 0
            while rows := (await old.execute(query.offset(offset))).mappings().all():
                await new.execute(insert(table), [dict(row) for row in rows])
                offset += len(rows)
        epoch = await old.scalar(select(tables.leader.c.epoch))
        await new.execute(update(tables.leader).values(epoch=epoch))
        if source.is_sqlite and not target.is_sqlite:
            # A service still running on the source is fenced, so that the two logs cannot part ways unnoticed.
            await old.execute(update(tables.leader).values(epoch=tables.leader.c.epoch + 1))
    return await audit.verify(target, verdict.head if verdict.entries else None)
