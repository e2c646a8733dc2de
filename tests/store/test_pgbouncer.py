"""Behind a real PgBouncer, one process leads, the deposed one is fenced, and a frozen one holds nobody up."""

import asyncio
from urllib.parse import quote

import asyncpg
import pytest

from bot.errors import UserError
from bot.store import leadership
from bot.store.database import Deposed, Unavailable
from tests.store.test_takeover import end_lease, frozen_in, note, noted
from tests.support.managed_postgres import PASSWORD, pgbouncer
from tests.support.postgres_proxy import freezing_proxy


async def test_a_frozen_leader_is_replaced_and_fenced_in_either_mode(postgres, connect):
    migrating = asyncio.Lock()  # Alembic keeps its state in globals

    async def behind(**settings):
        async with pgbouncer(postgres, **settings) as pooled:
            address = pooled(await postgres.new_database())
            async with freezing_proxy(address) as proxy:
                async with migrating:
                    new, old = await connect(address), await connect(proxy.address)
                assert await leadership.try_to_lead(old)
                assert not await leadership.try_to_lead(new)
                await asyncio.gather(*(note(each, "both") for each in (old, new) * 5))
                await end_lease(new)
                proxy.freeze_before_running("INSERT INTO audit")
                writing = await frozen_in(note(old, "old"), proxy)

                assert await leadership.try_to_lead(new)

                await note(new, "new")
                proxy.thaw()
                with pytest.raises(Unavailable):
                    await writing
                with pytest.raises(Deposed):
                    await note(old, "old")
                assert await noted(new) == ["both"] * 10 + ["new"]
                await asyncio.gather(old.aclose(), new.aclose())

    await asyncio.gather(behind(), behind(pool_mode="transaction", server_round_robin=1))


async def test_other_clients_of_the_pool_inherit_nothing(postgres, connect):
    async with pgbouncer(postgres, pool_mode="transaction", default_pool_size=1) as pooled:
        address = pooled(await postgres.new_database())
        await note(await connect(address), "bot")
        other = await asyncpg.connect(f"{address}?application_name=other", statement_cache_size=0)
        assert await other.fetchval("SHOW idle_in_transaction_session_timeout") == "0"
        assert await other.fetchval("SELECT count(*) FROM pg_prepared_statements") == 0
        await other.close()


async def test_what_the_pooler_refuses_is_named(postgres, connect):
    async with pgbouncer(postgres, pool_mode="statement") as pooled:
        address = pooled(await postgres.new_database())
        for more, cause in (
            ("?options=-c%20work_mem%3D7MB", "parameter: options"),
            ("", "statement pooling"),
        ):
            with pytest.raises(UserError, match=cause) as refused:
                await connect(address + more)
            assert "password" not in str(refused.value)


async def test_a_pooler_with_tls_and_passwords(postgres, connect):
    async with pgbouncer(postgres, secured=True, pool_mode="transaction") as pooled:
        address = pooled(await postgres.new_database())
        right, wrong = (address.replace("@", f":{each}@") for each in (quote(PASSWORD, safe=""), "wrong"))
        await note(await connect(right), "bot")
        with pytest.raises(UserError, match="add sslmode=require"):
            await connect(wrong)
        with pytest.raises(UserError, match="authentication failed"):
            await connect(f"{wrong}?sslmode=require")
