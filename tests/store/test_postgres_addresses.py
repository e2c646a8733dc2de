"""The addresses that managed services hand out, against a real PostgreSQL with TLS and passwords."""

import asyncio
from urllib.parse import quote

import pytest
from sqlalchemy import text

from bot.errors import UserError
from bot.sandbox.certificates import make_certificate
from bot.sandbox.processes import LOOPBACK, free_port
from bot.store.database import Unavailable
from tests.support.managed_postgres import PASSWORD, managed_postgres
from tests.support.postgres import ORDINARY

ENCODED = quote(PASSWORD, safe="")


@pytest.fixture(scope="module")
async def server(postgres):
    async with managed_postgres(postgres) as running:
        yield running


@pytest.fixture
def spelled(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate.cert))
    (tmp_path / "empty").touch()
    parts = {
        "who": f"{ORDINARY}:{ENCODED}",
        "at": f"{LOOPBACK}:{server.port}",
        "port": server.port,
        "closed": f"{LOOPBACK}:{free_port()}",
        "ca": server.certificate.cert,
        "other_ca": make_certificate(tmp_path).cert,
        "empty": tmp_path / "empty",
        "folder": server.folder,
        "raw": PASSWORD,
        "encoded": ENCODED,
    }
    return lambda address, **more: address.format(**parts, **more)


async def ask(database, question):
    async with database.write() as tx:
        return await tx.scalar(text(question))


async def refusal(connect, address):
    with pytest.raises(UserError) as refused:
        await connect(address)
    assert not [part for part in ("s3cr", "wrong-one") if part in str(refused.value)]
    return str(refused.value)


WORKING = {
    "heroku, cloudnativepg": "postgres://{who}@{at}/app",
    "rds": "postgresql://{who}@{at}/app?sslmode=verify-full&sslrootcert={ca}&connect_timeout=10",
    "azure, digitalocean": "postgresql://{who}@{at}/app?sslmode=require",
    "neon": "postgresql://{who}@{at}/app?sslmode=require&channel_binding=require",
    "supabase": "postgres://{who}@{at}/app?sslmode=require&supa=base-pooler.x&pgbouncer=true",
    "the system's authorities": "postgresql://{who}@{at}/app?sslrootcert=system&gssencmode=disable",
    "several hosts": "postgresql://{who}@{closed},{at}/app?target_session_attrs=read-write",
    "all in the query": "postgresql://?host=127.0.0.1&port={port}&dbname=app&user=bot&password={encoded}",
    "a password that nobody encoded": "postgresql://bot:{raw}@{at}/app?sslmode=require",
    "tuned": "postgresql://{who}@{at}/app?ssl=true&sslmode=require&keepalives_idle=30&client_encoding=UTF8",
    "asyncpg's": "postgresql://{who}@{at}/app?ssl=require&direct_tls=true",
    "sqlalchemy's": "postgresql+asyncpg://{who}@/app?host={closed}&host={at}&ssl=require",
}


@pytest.mark.parametrize("address", WORKING.values(), ids=WORKING)
async def test_it_connects_with_tls(address, spelled, connect):
    database = await connect(spelled(address))
    assert await ask(database, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
    assert "s3cr" not in database.name and database.name.endswith("/app")


async def test_a_socket_folder_options_and_a_name(spelled, connect):
    more = "options=-c%20work_mem%3D7MB&application_name=eu"
    database = await connect(spelled("postgresql://{who}@/app?host={folder}&port={port}&" + more))
    assert await ask(database, "SELECT inet_client_addr() IS NULL")
    assert await ask(database, "SHOW work_mem") == "7MB"
    assert await ask(database, "SHOW application_name") == "svcat-bot: eu"


async def test_a_silent_host_and_a_read_only_one_are_passed_over(spelled, connect, postgres):
    assert await postgres.execute("CREATE DATABASE app")
    assert await postgres.execute("ALTER DATABASE app SET default_transaction_read_only = on")
    callers = []
    async with await asyncio.start_server(lambda _, writer: callers.append(writer), LOOPBACK, 0) as silent:
        hosts = f"{LOOPBACK}:{silent.sockets[0].getsockname()[1]},{LOOPBACK}:{postgres.port}"
        address = "postgresql://{who}@{hosts},{at}/app?target_session_attrs=read-write&connect_timeout=2"
        database = await connect(spelled(address, hosts=hosts))
        await database.aclose()
        tried = len(callers)
        assert await ask(database, "SHOW ssl") == "on"
        assert len(callers) == tried > 0, "the host that worked is tried first from then on"
        for caller in callers:
            caller.close()


REFUSED = {
    "{who}@{at}/app?sslmode=verify-full&sslrootcert={other_ca}": "certificate verify failed",
    "{who}@{at}/app?sslmode=require&channel_binding=require&sslrootcert={other_ca}": "channel_binding",
    "{who}@{at}/app?sslmode=verify-full": "sslrootcert=system",
    "{who}@{at}/app?sslmode=verify-full&sslrootcert={folder}/absent": "sslrootcert: cannot read",
    "{who}@{at}/app?sslmode=verify-full&sslrootcert={empty}": "PEM",
    "{who}@{at}/app?sslmode=require&sslrootcert=system": "sslmode=verify-full",
    "{who}@{at}/app?sslmode=disable": "no encryption",
    "{who}@{at}/app?sslmode=verify": "sslmode",
    "{who}@{at}/app?sslMode=verify-full": "cannot honour sslMode",
    "{who}@{at}/app?require_auth=scram-sha-256": "cannot honour require_auth",
    "{who}@{at}/app?gssencmode=require": "cannot honour gssencmode",
    "{who}@{at}/app?connect_timeout=soon": "connect_timeout",
    "{who}@{at}/app?ssl=true&sslmode=disable": "cannot honour ssl",
    "{who}@{at}/app?target_session_attrs=rw": "one of any, read-write",
    "{who}@{at}/app?sslrootcert=%00": "%00",
    "{who}@{at}/postgres": "schema public. Make the bot's user the owner",
    "{who}@{at}/absent": 'database "absent" does not exist',
    "{who}@{closed}/app": "Connection refused",
    "{who}@127.0.0.1:port/app": "expected",
    "{who}@127.0.0.1:99999/app": "port",
}


async def test_a_refusal_names_its_cause_and_does_not_blame_the_password(spelled, connect):
    for address, cause in REFUSED.items():
        said = await refusal(connect, spelled(f"postgresql://{address}"))
        assert cause in said and "password" not in said, address


async def test_the_password_is_blamed_when_it_is_wrong_or_missing(spelled, connect):
    for who in ("bot:wrong-one", "bot:wrong-one@wrong-one", "bot"):
        assert "password" in await refusal(connect, spelled(f"postgresql://{who}@{{at}}/app"))


async def test_tls_is_never_given_up(postgres, connect, spelled):
    for demand in ("sslmode=require", "ssl=true", "channel_binding=require", "sslrootcert=system"):
        assert "rejected SSL" in await refusal(connect, f"{postgres.url()}?{demand}")


async def test_a_standby_that_the_name_led_to_during_a_failover_is_left(postgres, connect):
    address = await postgres.new_database()
    database, name = await connect(address), address.rpartition("/")[2]
    await database.aclose()
    assert await postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with pytest.raises(Unavailable, match="read-only"):
        await ask(database, "SELECT 1")

    assert await postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")

    assert await ask(database, "SELECT 1") == 1
