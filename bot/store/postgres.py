"""Connects to PostgreSQL, directly or through a pooler. Nothing that it sets or prepares outlives a transaction."""

import os
import ssl
from typing import Any
from urllib.parse import urlencode

import asyncpg
from sqlalchemy import event, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio.engine import AsyncConnection, AsyncEngine, create_async_engine

from bot.model.events import BOT
from bot.store.postgres_address import Host, parse_address

_STATEMENT_SECONDS = 15
_READ_ONLY = "25006"
_FILES = ("sslrootcert", "sslcrl", "sslcert", "sslkey")
# FrozenSessions knows the bot's transactions by the name. The timeout is for those of another role.
_MARK = text(
    "SELECT set_config('application_name', :name, true),"
    " set_config('idle_in_transaction_session_timeout', '8s', true)"
)


class Postgres:
    def __init__(self, address: str) -> None:
        self._address = parse_address(address)
        self._hosts = self._address.hosts
        self._application_name = ": ".join(filter(None, (BOT, self._address.application_name)))
        self.name = self._address.name

    def engine(self, **options: Any) -> AsyncEngine:
        # A pooler may give each transaction another session, which lacks the statements prepared in this one.
        arguments = {"async_creator_fn": self._connect, "prepared_statement_cache_size": 0}
        engine = create_async_engine("postgresql+asyncpg://", connect_args=arguments, **options)
        event.listen(engine.sync_engine, "handle_error", _leave_a_standby)
        return engine

    async def mark(self, transaction: AsyncConnection) -> None:
        await transaction.execute(_MARK, {"name": self._application_name})

    async def _connect(self) -> Any:
        """Tries the hosts itself, since asyncpg would spend its one timeout on the first that is silent."""
        for key in _FILES:
            if (path := self._address.parameters.get(key)) and not os.access(path, os.R_OK):
                raise ConnectionError(f"{key}: cannot read {path}")
        failures = []
        for host in self._hosts:
            try:
                connection = await self._connect_to(host)
            except Exception as error:  # asyncpg has no one base class, and lets ValueError and more through
                failures.append(f"{host}: {self._explain(error)}")
            else:
                self._hosts = (host, *(other for other in self._address.hosts if other != host))
                return connection
        raise ConnectionError("; ".join(failures))

    async def _connect_to(self, host: Host) -> Any:
        return await asyncpg.connect(
            f"postgresql://?{urlencode(self._address.parameters)}",
            host=host.name,
            port=host.port,
            timeout=self._address.connect_timeout,
            command_timeout=_STATEMENT_SECONDS,
            statement_cache_size=0,
            server_settings={"application_name": self._application_name},
        )

    def _explain(self, error: Exception) -> str:
        said = str(error).partition("\n")[0] or type(error).__name__
        if isinstance(error, TimeoutError):
            return f"no answer within {self._address.connect_timeout} s. Check the host, the port and the firewall"
        if isinstance(error, ssl.SSLCertVerificationError):
            why = " The bot verifies it in place of channel_binding." * self._address.wants_channel_binding
            return (
                f"{said}.{why} Give the provider's authority in sslrootcert, and the host on the certificate"
            )
        if isinstance(error, ssl.SSLError) and error.library in ("X509", "PEM"):
            return f"{said}. Each of {', '.join(_FILES)} must be a PEM file"
        if isinstance(error, asyncpg.ClientConfigurationError) and "root certificate" in said:
            return f"{said}. Give the provider's authority in sslrootcert, or sslrootcert=system"
        prefers_tls = self._address.parameters.get("sslmode", "prefer") == "prefer"
        if prefers_tls and said.endswith(("SSL required", "no encryption")):
            # asyncpg tries again without TLS, and tells only of that second refusal.
            return f"{said}. An attempt with TLS was refused first; add sslmode=require to see why"
        return said


def _leave_a_standby(context: ExceptionContext) -> None:
    """During a failover the name can lead to a standby, whose connections would stay in the pool for ever."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True
