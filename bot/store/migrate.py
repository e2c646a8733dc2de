"""Brings a database written by any earlier release up to today's schema."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import (
    Column,
    Connection,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    insert,
    inspect,
    text,
)

from bot.errors import UserError
from bot.store import tables

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_MIGRATION_LOCK = 0x73766361
_VERSION = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def is_up_to_date(connection: Connection) -> bool:
    return _revision(connection) == REVISIONS[-1]


def load_alembic_if_needed(connection: Connection) -> None:
    """On little CPU the import takes so long that, under the migration's lock, it would pass for a freeze."""
    if _revision(connection) is not None:
        import_module("alembic.command")


def bring_up_to_date(connection: Connection) -> None:
    """A new database is made without Alembic, whose import would cost the service 10 MiB for good."""
    _lock(connection)
    if _revision(connection) is not None:
        migrate(connection)
        return
    tables.metadata.create_all(connection, checkfirst=False)
    _VERSION.create(connection, checkfirst=True)
    connection.execute(insert(tables.leader).values(id=1, epoch=0, holder=""))
    connection.execute(insert(_VERSION).values(version_num=REVISIONS[-1]))


def migrate(connection: Connection, target: str = REVISIONS[-1]) -> None:
    _lock(connection)
    current = _revision(connection)
    if current == target:
        return
    if current is not None and current not in REVISIONS:
        raise UserError(
            f"The database has schema {current}, from a newer release. Run that release or a later one."
        )

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)


def _lock(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
