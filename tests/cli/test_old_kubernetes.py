import pytest

from bot.errors import UserError
from bot.service.terminal_fix import _identity
from tests.support.versions import MINOR


async def test_the_terminal_fix_knows_its_caller_or_names_the_version_that_it_needs(plane):
    if MINOR >= 28:
        assert (await _identity(plane.client, None)).id == "admin"
    else:
        with pytest.raises(UserError, match=r"needs Kubernetes 1\.28"):
            await _identity(plane.client, None)
