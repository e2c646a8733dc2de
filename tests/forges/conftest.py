import pytest

from bot.forges import api
from tests.support.github import GitHubServer
from tests.support.gitlab import GitLabServer


@pytest.fixture(params=[GitHubServer, GitLabServer], ids=["github", "gitlab"])
async def server(request):
    async with request.param({"app.yaml": "replicas: 1\n"}).running() as running:
        yield running
    api._limited_until.clear()
