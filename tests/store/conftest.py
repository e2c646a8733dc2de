import pytest

from bot.store.database import Database
from tests.support.clock import SkippingClock


@pytest.fixture
def on_sqlite(tmp_path):
    return f"sqlite:///{tmp_path}/bot.db"


@pytest.fixture
async def on_postgresql(postgres):
    return await postgres.new_database()


@pytest.fixture(params=["on_sqlite", pytest.param("on_postgresql", marks=pytest.mark.slow)])
def address(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
async def connect():
    opened = []

    async def connected(address, *, migrated=True):
        database = Database(address, SkippingClock())
        opened.append(database)
        if migrated:
            await database.open()
        return database

    yield connected
    for database in opened:
        await database.aclose()


@pytest.fixture
async def database(address, connect):
    return await connect(address)
