"""Brings a database written by any earlier release up to today's schema."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from bot.errors import UserError

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_MIGRATION_LOCK = 0x73766361


def is_up_to_date(connection: Connection) -> bool:
    return _revision(connection) == REVISIONS[-1]


def load_alembic() -> None:
    """On little CPU the import takes so long that, under the migration's lock, it would pass for a freeze."""
    import_module("alembic.command")


def migrate(connection: Connection, target: str = REVISIONS[-1]) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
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


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
