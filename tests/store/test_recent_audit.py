"""A digest reads the recent part of the audit log, however long the rest is."""

from datetime import timedelta

from sqlalchemy import event, insert

from bot.store import audit, tables
from bot.store.chain import entry_time


async def test_the_work_does_not_grow_with_the_old_entries(on_sqlite, connect):
    database = await connect(on_sqlite)
    now, steps = database.clock.now(), []
    ages = [
        ("long", 900),
        *((f"old-{n}", 400) for n in range(10_000)),
        ("skewed", 6.99),
        ("just-before", 7.01),
        ("long", 1),
    ]
    blank = dict.fromkeys(("cluster", "actor", "detail", "prev", "hash"), "")
    rows = [
        {
            **blank,
            "seq": seq,
            "incident": id,
            "event": "detected",
            "time": entry_time(now - timedelta(days=age)),
        }
        for seq, (id, age) in enumerate(ages, 1)
    ]
    async with database.write() as tx:
        assert await audit.of_incidents_since(tx, now, ["detected"]) == []
        await tx.execute(insert(tables.audit), rows)

    @event.listens_for(database.engine.sync_engine, "checkout")
    def count_steps(connection, *_):
        connection.run_async(lambda driver: driver.set_progress_handler(lambda: steps.append(1), 100))

    async with database.read() as tx:
        found = await audit.of_incidents_since(tx, now - timedelta(days=7), ["detected"])
    assert [entry.incident for entry in found] == ["long", "skewed", "long"]
    assert len(steps) < 50
