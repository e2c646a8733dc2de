import pytest

from bot.sandbox.programs import cache_folder
from tests.support.witness import witnesses


@pytest.fixture(scope="session")
async def servers(tmp_path_factory):
    async with witnesses(tmp_path_factory.mktemp("witness")) as running:
        yield running


@pytest.fixture(autouse=True)
def home(servers, tmp_path, monkeypatch, nothing_of_the_user):
    servers.seen.clear()
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_folder().parent))  # kubectl stays installed
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
