"""The history of changes as stored: one row for each object that has any."""

from collections.abc import Mapping, Sequence

from sqlalchemy import delete, insert, select

from bot.model.changes import Change
from bot.model.refs import Ref
from bot.store.database import Tx
from bot.store.tables import changes


async def of_cluster(tx: Tx, cluster: str) -> list[Change]:
    """Each object's newest first."""
    rows = await tx.execute(select(changes.c.changes).where(changes.c.cluster == cluster))
    return [change for (stored,) in rows for change in stored]


async def put(tx: Tx, cluster: str, by_subject: Mapping[Ref, Sequence[Change]]) -> None:
    keyed = {f"{ref.kind_id}/{ref.qualified_name}": tuple(each) for ref, each in by_subject.items()}
    await tx.execute(delete(changes).where(changes.c.cluster == cluster, changes.c.subject.in_(keyed)))
    if rows := [{"cluster": cluster, "subject": key, "changes": each} for key, each in keyed.items() if each]:
        await tx.execute(insert(changes), rows)
