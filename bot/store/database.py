"""Connections and transactions, alike on SQLite and PostgreSQL."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import structlog
from msgspec.structs import asdict, replace
from sqlalchemy import URL, NullPool, QueuePool, event, insert, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio.engine import AsyncConnection, create_async_engine

from bot.backoff import backoff
from bot.clock import Clock
from bot.errors import UserError
from bot.model.events import BOT, AnyEvent
from bot.store import sqlite_connection, tables
from bot.store.chain import GENESIS, Entry, canonical, entry_time
from bot.store.frozen_sessions import FrozenSessions
from bot.store.migrate import bring_up_to_date, is_up_to_date, load_alembic_if_needed

if TYPE_CHECKING:
    from bot.store.postgres import Postgres

log = structlog.get_logger()

R = TypeVar("R")
_NO_PRIVILEGE = "42501"  # an administrator can mend it, and the events should wait for that
_LOCKED_EPOCH = select(tables.leader.c.epoch).with_for_update()
_CHAIN_HEAD = select(tables.audit.c.seq, tables.audit.c.hash).order_by(tables.audit.c.seq.desc()).limit(1)
_ADD_ENTRIES, _ADD_EVENTS = insert(tables.audit), insert(tables.events)


class Unavailable(Exception):
    """The database is down, full or locked. The transaction may be tried again."""


class Deposed(Exception):
    """Another process leads now, so this one may write nothing more."""


class Tx:
    def __init__(self, connection: AsyncConnection, now: datetime) -> None:
        self.execute = connection.execute
        self.scalar = connection.scalar
        self._connection = connection
        self.now = now
        self.entries: list[Entry] = []
        self.events: list[dict[str, Any]] = []

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """An exception undoes what the block wrote, with its events and audit entries."""
        entries, events = len(self.entries), len(self.events)
        try:
            async with self._connection.begin_nested():
                yield
        except BaseException:
            del self.entries[entries:], self.events[events:]
            raise

    async def emit(self, event: AnyEvent) -> None:
        """Record the event for the notifiers, with its audit entry if it has one."""
        audit_head = ""
        if record := event.audit_record():
            name, detail = record
            entry = await self.audit(
                name, cluster=event.cluster, incident=event.incident, actor=event.actor, **detail
            )
            audit_head = f"#{entry.seq} {entry.hash}"
        self.events.append({"event": event, "audit_head": audit_head})

    async def audit(
        self, event: str, *, cluster: str = "", incident: str = "", actor: str = BOT, **detail: Any
    ) -> Entry:
        """Append to the chain, with whatever else this transaction writes or not at all. Nobody is told."""
        if self.entries:
            seq, prev = self.entries[-1].seq, self.entries[-1].hash
        else:
            seq, prev = (await self.execute(_CHAIN_HEAD)).first() or (0, GENESIS)
        time = entry_time(self.now)
        entry = Entry(seq + 1, time, cluster, incident, event, actor, canonical(detail), prev)
        self.entries.append(replace(entry, hash=entry.expected_hash()))
        return self.entries[-1]


class Database:
    def __init__(self, address: str, clock: Clock) -> None:
        self.is_sqlite = address.partition("://")[0].partition("+")[0] not in ("postgresql", "postgres")
        self.clock = clock
        self.epoch: int | None = None  # set while this process leads; its writes are then fenced
        self._subscribers: list[Callable[[Tx], None]] = []
        self._writing = asyncio.Lock()
        self._postgres: Postgres | None = None
        self._frozen_sessions: FrozenSessions | None = None
        # Parameters are hidden since they hold pod templates, and a traceback goes to the log.
        if self.is_sqlite:
            url = _sqlite_url(address)
            self.name = str(url.database)
            connecting = {"timeout": 10, "async_creator_fn": sqlite_connection.Connection}
            self.engine = create_async_engine(url, connect_args=connecting, hide_parameters=True)
            event.listen(self.engine.sync_engine, "connect", _prepare_sqlite)
        else:
            from bot.store import postgres  # asyncpg takes memory that SQLite has no use for

            self._postgres = postgres.Postgres(address)
            self.name = self._postgres.name
            self.engine = self._postgres.engine(pool_pre_ping=True, pool_timeout=10, hide_parameters=True)
            self._frozen_sessions = FrozenSessions(self._postgres.engine(poolclass=NullPool))

    async def open(self, *, create: bool = True) -> None:
        if self.is_sqlite and not create and not Path(self.name).is_file():
            raise UserError(
                f"There is no database at {self.name}. Give the settings that the service runs with."
            )
        try:
            if self.is_sqlite:
                # If aiosqlite fails to connect, its thread can outlive the event loop, and print a traceback.
                sqlite3.connect(self.name).close()
            async with self._transaction(write=False) as connection:
                if await connection.run_sync(is_up_to_date):
                    return
                await connection.run_sync(load_alembic_if_needed)
            async with self._transaction(write=True) as connection:
                await connection.run_sync(bring_up_to_date)
        except (Unavailable, sqlite3.Error) as error:
            await self.aclose()
            cure = ""
            if self.is_sqlite:
                cure = " Check that its folder exists and can be written (in the chart, podSecurityContext.fsGroup)."
            elif _state_of(error.__cause__) == _NO_PRIVILEGE:
                cure = " Make the bot's user the owner of the database."
            raise UserError(f"Cannot open the database {self.name}: {error}.{cure}") from error

    async def aclose(self) -> None:
        if self._frozen_sessions:
            await self._frozen_sessions.aclose()
        await self.engine.dispose()

    @contextmanager
    def on_commit(self, subscriber: Callable[[Tx], None]) -> Iterator[None]:
        """Inside this block, it is called after each write of this process."""
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Tx]:
        async with self._transaction(write=False) as connection:
            yield Tx(connection, self.clock.now())

    @asynccontextmanager
    async def write(self, *, fenced: bool = True) -> AsyncIterator[Tx]:
        """Writers take turns across all processes, so a read made in here holds until the commit."""
        async with self._writing, self._transaction(write=True) as connection:
            epoch = await connection.scalar(_LOCKED_EPOCH)
            if fenced and self.epoch not in (None, epoch):
                raise Deposed
            tx = Tx(connection, self.clock.now())
            yield tx
            if tx.entries:
                await tx.execute(_ADD_ENTRIES, [asdict(entry) for entry in tx.entries])
            if tx.events:
                await tx.execute(_ADD_EVENTS, tx.events)
        for entry in tx.entries:
            # A copy outside the database is what proves that no tail was cut off.
            log.info(
                "audit", seq=entry.seq, hash=entry.hash, entry=entry.event, incident=entry.incident or None
            )
        for subscriber in self._subscribers:
            subscriber(tx)

    async def write_eventually(self, write: Callable[[Tx], Awaitable[R]]) -> R:
        """For what has already happened: it must be recorded, however long the database is away."""
        return await self._eventually(self.write, write)

    async def read_eventually(self, read: Callable[[Tx], Awaitable[R]]) -> R:
        return await self._eventually(self.read, read)

    async def _eventually(
        self, transaction: Callable[[], AbstractAsyncContextManager[Tx]], work: Callable[[Tx], Awaitable[R]]
    ) -> R:
        failures = 0
        while True:
            try:
                async with transaction() as tx:
                    return await work(tx)
            except Unavailable as error:
                failures += 1
                log.error("the database cannot be used; trying again", reason=str(error))
                await self.clock.sleep(backoff(failures, 5))

    @asynccontextmanager
    async def _transaction(self, *, write: bool) -> AsyncIterator[AsyncConnection]:
        try:
            with self._frozen_sessions.watched() if self._frozen_sessions else nullcontext():
                async with self._connection() as connection, connection.begin():
                    if self._postgres:
                        await self._postgres.mark(connection)
                    elif write:
                        await connection.exec_driver_sql("BEGIN IMMEDIATE")
                    yield connection
        except Exception as error:
            if is_outage(error):
                cause = error.orig if isinstance(error, DBAPIError) else error
                raise Unavailable(str(cause).strip() or type(cause).__name__) from error
            raise

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[AsyncConnection]:
        async with AsyncExitStack() as closing_in_a_task:
            connection = await closing_in_a_task.enter_async_context(self.engine.connect())
            yield connection
            # SQLAlchemy closes in a task, lest that be cancelled halfway, and a task costs turns of the event
            # loop. After SQLite's commit there is nothing to wait for, if the pool has room for the connection.
            pool = self.engine.pool
            if self.is_sqlite and isinstance(pool, QueuePool) and pool.overflow() <= 0:
                closing_in_a_task.pop_all()
                await connection.close()


def is_outage(error: Exception) -> bool:
    """Whether trying again can help. A constraint's violation is a bug, and would only recur."""
    if isinstance(error, IntegrityError):
        return False
    while_connecting = type(error).__module__.startswith("asyncpg")  # SQLAlchemy does not wrap these
    return while_connecting or isinstance(error, DBAPIError | OSError | PoolTimeout | sqlite3.Error)


def is_callers_mistake(error: Exception) -> bool:
    """For code that must not hold up others: wrong SQL or a file of its own fails the same way at each try."""
    if isinstance(error, DBAPIError):
        state = _state_of(error)
        bad_data_or_statement = state.startswith(("22", "42")) and state != _NO_PRIVILEGE
        if bad_data_or_statement or getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
            return True
    return not is_outage(error) or (isinstance(error, OSError) and error.filename is not None)


def _state_of(error: BaseException | None) -> str:
    return str(getattr(error.orig, "sqlstate", "")) if isinstance(error, DBAPIError) else ""


def _sqlite_url(address: str) -> URL:
    expected = UserError("database: expected sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME.")
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise expected from None  # the cause would quote the address
    if url.get_backend_name() != "sqlite":
        raise expected
    if not url.database or url.database.endswith(":memory:"):
        raise UserError("database: the audit log needs a file, as in sqlite:///svcat-bot.db.")
    return url.set(drivername="sqlite+aiosqlite")


def _prepare_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # transactions are begun explicitly
    cursor = connection.cursor()
    cursor.execute("PRAGMA journal_mode=WAL")
    cursor.execute("PRAGMA synchronous=FULL")  # an intent must outlive a power cut
    cursor.close()
