"""The schema as it is today. A change here needs a migration beside it."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from bot.model.changes import Change
from bot.model.events import AnyEvent
from bot.model.incidents import CauseTree
from bot.model.notices import Notice
from bot.model.offers import Progress, Proposal


class Moment(TypeDecorator[datetime]):
    """Stored as UTC without an offset, because SQLite would drop an offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Json(TypeDecorator[Any]):
    """Stored as text. The structs kept this way may gain fields with defaults, and may lose none."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else msgspec.json.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else msgspec.json.decode(value, type=self.shape)


class Words(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, and a cluster's message can hold one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "")


def _text(name: str) -> Column[str]:
    return Column(name, Words, nullable=False, default="")


def _number(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, default=0)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, default=False)


def checked(table: Table, values: dict[str, Any]) -> dict[str, Any]:
    """Among a statement's parameters, SQLAlchemy would pass over a misspelt column in silence."""
    return {table.c[name].key: value for name, value in values.items()}


metadata = MetaData()

# One row. Every write transaction locks it, which orders the audit chain and fences a deposed leader.
leader = Table(
    "leader",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _number("epoch"),
    _text("holder"),
    Column("expires_at", Moment),
)

audit = Table(
    "audit",
    metadata,
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    _text("time"),
    _text("cluster"),
    _text("incident"),
    _text("event"),
    _text("actor"),
    _text("detail"),
    _text("prev"),
    _text("hash"),
    Index("audit_by_incident", "incident"),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Text, primary_key=True),
    _text("cluster"),
    _text("state"),
    _text("code"),
    _text("subject"),
    _text("severity"),
    _text("title"),
    Column("tree", Json(CauseTree), nullable=False),
    Column("since", Moment, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("ended_at", Moment),
    _text("merged_into"),
    _text("previous"),
    _number("reopened"),
    _text("owner"),
    _text("dismissed_by"),
    _text("snoozed_by"),
    Column("snoozed_until", Moment),
    _flag("reminded"),
    Index("incidents_by_state", "state", "cluster"),
    Index("incidents_by_root", "subject", "code"),
)

offers = Table(
    "offers",
    metadata,
    Column("id", Text, primary_key=True),
    _text("incident"),
    _text("cluster"),
    _text("fix"),
    _text("state"),
    _flag("shown"),
    _number("position"),
    Column("proposals", Json(tuple[Proposal, ...]), nullable=False),
    _text("remark"),
    Column("approvers", Json(tuple[str, ...]), nullable=False),
    Column("results", Json(tuple[str, ...]), nullable=False),
    _text("undoes"),
    _text("runner"),
    Column("runner_alive_until", Moment),
    Column("created_at", Moment, nullable=False),
    Column("approved_at", Moment),
    Column("ended_at", Moment),
    Column("progress", Json(dict[int, Progress]), nullable=False, server_default="{}"),
    Index("offers_by_incident", "incident"),
    Index("offers_by_state", "state"),
)

steps = Table(
    "steps",
    metadata,
    Column("offer", Text, primary_key=True),
    Column("plan", Integer, primary_key=True),
    Column("step", Integer, primary_key=True),
    _text("state"),
    Column("saved", Json()),
    _text("created_uid"),
)

# When each fix last failed to help each target. It outlasts the incidents, so that a later one can say so.
ineffective = Table(
    "ineffective",
    metadata,
    Column("cluster", Text, primary_key=True),
    Column("fix", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

# A queue: a row goes in the transaction that puts it into the notifiers' outboxes.
events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("event", Json(AnyEvent), nullable=False),
    _text("audit_head"),
)

# A card is owed to Slack while `revision` is ahead of `sent_revision`, so edits coalesce by themselves.
cards = Table(
    "cards",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("mentions", Json(tuple[str, ...]), nullable=False),
    _number("priority"),
    Column("due_at", Moment, nullable=False),
    _number("revision"),
    _number("sent_revision"),
    _number("failures"),
    _flag("summarised"),
    _flag("requested"),
    Column("attempted_at", Moment),
    Column("posted_at", Moment),
    _text("channel_id"),
    _text("ts"),
    _text("content_hash"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("topic"),
    _text("channel"),
    _text("kind"),
    Column("content", Json(), nullable=False),
    Column("due_at", Moment, nullable=False),
    _number("failures"),
)

# An incident that a receiver has been paged for, or may yet be.
pages = Table(
    "pages",
    metadata,
    Column("receiver", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("ready_at", Moment, nullable=False),
    Column("due_at", Moment),
    _text("key"),
    _text("severity"),
    _text("told"),
    _flag("held"),
    _flag("acknowledged"),
    _flag("attended"),
    Column("labels", Json(dict[str, dict[str, str]]), nullable=False),
)

# The outbox of each receiver.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("receiver"),
    _text("key"),
    _text("after"),
    _text("action"),
    Column("notice", Json(Notice), nullable=False),
    Column("due_at", Moment, nullable=False),
    _number("failures"),
    _flag("attempted"),
    Index("deliveries_by_page", "receiver", "key"),
)

silences = Table(
    "silences",
    metadata,
    Column("id", Text, primary_key=True),
    _text("pattern"),
    _text("reason"),
    _text("actor"),
    Column("until", Moment, nullable=False),
    Column("scopes", Json(), nullable=False, server_default="[]"),
)

changes = Table(
    "changes",
    metadata,
    Column("cluster", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("changes", Json(tuple[Change, ...]), nullable=False),
)

facts = Table("facts", metadata, Column("name", Text, primary_key=True), Column("value", Json()))
