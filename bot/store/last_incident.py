"""The latest incident that was about an object."""

from sqlalchemy import select

from bot.model.refs import Ref
from bot.store.database import Tx
from bot.store.tables import incidents


async def last_about(tx: Tx, cluster: str, subject: Ref) -> str | None:
    """The id of the newest alert whose root it was."""
    about = incidents.c.cluster == cluster, incidents.c.subject == subject.slashed
    alerts = select(incidents.c.id).where(*about, incidents.c.severity != "info")
    id: str | None = await tx.scalar(alerts.order_by(incidents.c.opened_at.desc()).limit(1))
    return id
