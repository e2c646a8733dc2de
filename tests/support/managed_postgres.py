"""A real PostgreSQL that wants TLS and a password, as managed ones do, and a real PgBouncer."""

import os
import shutil
from contextlib import asynccontextmanager

from bot.sandbox.certificates import make_certificate
from bot.sandbox.node.debian import unpack
from bot.sandbox.processes import free_port, kill, spawn, until
from bot.sandbox.programs import cached
from tests.support.postgres import ADMIN, AS_USER, NOBODY, ORDINARY, Postgres

PASSWORD = "s3cr@t/#?x=[1]:+ é"
# The last releases that know nothing of prepared statements, so the hardest to please.
_PGBOUNCER = ("pgbouncer=1.18.*", "libc-ares2", "libevent-2.1-7")
_WHO_MAY_CONNECT = f"""
host all {ADMIN} 127.0.0.1/32 trust
hostssl all all 127.0.0.1/32 scram-sha-256
local all all scram-sha-256
"""


def _hand_over(*paths):
    for path in paths if AS_USER else ():
        os.chown(path, NOBODY, NOBODY)


@asynccontextmanager
async def managed_postgres(beside):
    """It has the programs of the server `beside`, and a socket folder named like Cloud SQL's."""
    folder = beside.folder / "project:region:db"
    folder.mkdir()
    server = Postgres(folder, beside.programs)
    server.certificate = certificate = make_certificate(folder)
    certificate.key.chmod(0o600)
    _hand_over(folder, certificate.key)
    await server.create()
    (folder / "data" / "pg_hba.conf").write_text(_WHO_MAY_CONNECT)
    tls = ("ssl=on", f"ssl_cert_file={certificate.cert}", f"ssl_key_file={certificate.key}")
    await server.start(*tls, f"unix_socket_directories={folder}")
    try:
        assert await server.execute(f"CREATE ROLE {ORDINARY} LOGIN PASSWORD '{PASSWORD}'")
        assert await server.execute(f"CREATE DATABASE app OWNER {ORDINARY}")
        yield server
    finally:
        await server.stop()


@asynccontextmanager
async def pgbouncer(server, *, secured=False, **settings):
    """Yields what turns an address of the server into one of the pooler. It has its defaults but for `settings`."""
    port = free_port()
    folder = server.folder / f"pgbouncer-{port}"
    # Another user cannot read root's cache.
    prefix = await cached(_PGBOUNCER, unpack)
    folder.mkdir()
    for path in (prefix / "usr/sbin/pgbouncer", *prefix.glob("usr/lib/*/lib*.so.*")):
        shutil.copy(path, folder)
    (folder / "users").write_text(f'"{ORDINARY}" "{PASSWORD}"\n"{ADMIN}" ""\n')
    if secured:
        certificate = make_certificate(folder)
        _hand_over(certificate.key)
        settings |= {
            "auth_type": "scram-sha-256",
            "client_tls_sslmode": "require",
            "client_tls_cert_file": certificate.cert,
            "client_tls_key_file": certificate.key,
        }
    listening = {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    lines = (
        f"{k} = {v}" for k, v in {**listening, "auth_type": "trust", "auth_file": "users", **settings}.items()
    )
    databases = f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
    (folder / "ini").write_text(databases + "[pgbouncer]\n" + "\n".join(lines) + "\n")
    process = await spawn(
        *AS_USER,
        folder / "pgbouncer",
        "ini",
        log=folder / "log",
        cwd=folder,
        env={"LD_LIBRARY_PATH": str(folder)},
    )
    try:
        await until(lambda: "process up" in (folder / "log").read_text(), "PgBouncer", 20, every=0.02)
        yield lambda address: address.replace(f":{server.port}/", f":{port}/")
    finally:
        await kill(process)
