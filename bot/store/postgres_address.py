"""Reads a libpq address. What asyncpg honours goes to it, and the rest is translated or refused by name."""

import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from bot.errors import UserError

_HOST = r"(?:\[[^\]@/]+\]|[\w.%-]*)(?::\d*)?"
# The credentials are as short as leaves a well-formed rest, so a password that nobody encoded ends up nowhere else.
_ADDRESS = re.compile(
    r"[\w+]+://(?:(?P<user>[^:/]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<dbname>[^?/#]*))?(?:\?(?P<query>\w+=.*)?)?"
)
_HOST_AND_PORT = re.compile(r"\[(.+)\](?::(\d*))?|([^/:]*):(\d*)")

# asyncpg would send any other name to the server, after the password, and a pooler may ignore it there.
_HANDED_ON = {
    "user", "password", "passfile", "dbname", "database", "service", "options", "target_session_attrs",
    "sslmode", "sslrootcert", "sslcrl", "sslcert", "sslkey", "sslpassword", "sslnegotiation",
    "ssl_min_protocol_version", "ssl_max_protocol_version", "krbsrvname", "gsslib",
}  # fmt: skip
_HOLDS_ANYWAY = {
    "channel_binding": ("disable", "prefer"),
    "client_encoding": ("utf8", "utf-8", "auto"),
    "gssencmode": ("disable", "prefer"),
    "load_balance_hosts": ("disable",),
    "sslcompression": ("0",),
    "sslsni": ("1",),
}
_MEANS_NOTHING = {
    # Hints for other drivers, in Supabase's addresses and SQLAlchemy's.
    "pgbouncer", "supa", "prepared_statement_cache_size", "timeout", "command_timeout",
    # The bot tests a connection before each use, and gives each statement a deadline.
    "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
    "fallback_application_name",
}  # fmt: skip
_KINDS_OF_SERVER = ("any", "read-write", "primary", "read-only", "standby", "prefer-standby")
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Host:
    """What is missing comes from libpq's environment variables."""

    name: str | None
    port: int | None

    def __str__(self) -> str:
        return f"{self.name or 'the default host'}{f':{self.port}' if self.port else ''}"


@dataclass(frozen=True)
class PostgresAddress:
    hosts: tuple[Host, ...]
    parameters: dict[str, str] = field(repr=False)
    connect_timeout: int  # for each host
    application_name: str
    wants_channel_binding: bool

    @property
    def name(self) -> str:
        database = self.parameters.get("dbname") or self.parameters.get("database", "")
        return f"{','.join(host.name or '' for host in self.hosts)}/{database}"


def parse_address(address: str) -> PostgresAddress:
    parts = _ADDRESS.fullmatch(address.strip())
    if parts is None:
        raise UserError("database: expected postgresql://USER:PASSWORD@HOST:PORT/NAME?KEY=VALUE.")
    query = parse_qsl(parts["query"] or "")
    given = {key: unquote(parts[key]) for key in ("user", "password", "dbname") if parts[key]} | dict(query)
    if any("\0" in value for value in given.values()):
        raise UserError("database: the address holds %00. Write a percent sign as %25.")
    if given.get("target_session_attrs", "any") not in _KINDS_OF_SERVER:
        raise UserError(f"database: target_session_attrs is one of {', '.join(_KINDS_OF_SERVER)}.")
    listed = ",".join(value for key, value in query if key == "host") or unquote(parts["hosts"])
    given.pop("host", None)
    hosts = _hosts(listed, given.pop("port", ""))
    timeout = given.pop("connect_timeout", "0")
    if not timeout.isdecimal():
        raise UserError("database: connect_timeout is a whole number of seconds.")
    application_name = given.pop("application_name", "")
    wants_channel_binding = given.get("channel_binding") == "require"
    _translate_tls(given)
    _refuse_the_rest(given)
    handed_on = {key: value for key, value in given.items() if key in _HANDED_ON}
    return PostgresAddress(
        hosts, handed_on, int(timeout) or _CONNECT_SECONDS, application_name, wants_channel_binding
    )


def _hosts(listed: str, listed_ports: str) -> tuple[Host, ...]:
    names, ports = listed.split(","), listed_ports.split(",")
    if len(ports) not in (1, len(names)):
        raise UserError("database: give one port, or one for each host.")
    hosts = []
    for name, port in zip(names, ports * len(names), strict=False):
        if with_port := _HOST_AND_PORT.fullmatch(name):
            name, port = with_port[1] or with_port[3], port or with_port[2] or with_port[4]
        if port and not (port.isdecimal() and 0 < int(port) < 2**16):
            raise UserError("database: a port is a number from 1 to 65535.")
        hosts.append(Host(name or None, int(port) if port else None))
    return tuple(hosts)


def _translate_tls(given: dict[str, str]) -> None:
    if "ssl" in given and "sslmode" not in given:
        mode = given.pop("ssl")
        given["sslmode"] = {"true": "require", "false": "disable"}.get(mode, mode)
    if given.get("ssl") == "true" and given["sslmode"] in ("require", "verify-ca", "verify-full"):
        del given["ssl"]
    if given.get("direct_tls", "").lower() == "true":  # asyncpg's own name for it
        del given["direct_tls"]
        given["sslnegotiation"] = "direct"
    if given.get("channel_binding") == "require":
        # asyncpg cannot bind. Verifying the server's certificate and name keeps out the same man in the middle.
        del given["channel_binding"]
        given["sslmode"] = "verify-full"
        given.setdefault("sslrootcert", "system")
    if given.get("sslrootcert") == "system":
        if given.setdefault("sslmode", "verify-full") != "verify-full":
            raise UserError("database: sslrootcert=system proves nothing without sslmode=verify-full.")
        authorities = ssl.get_default_verify_paths().cafile
        if not authorities:
            raise UserError("database: this system has no file of authorities. Name one in sslrootcert.")
        given["sslrootcert"] = authorities


def _refuse_the_rest(given: dict[str, str]) -> None:
    for key, value in given.items():
        if key not in _HANDED_ON | _MEANS_NOTHING and value.lower() not in _HOLDS_ANYWAY.get(key, ()):
            raise UserError(
                f"database: the bot cannot honour {key}. Correct it, or take it out of the address. "
                "A setting of the server goes in options."
            )
