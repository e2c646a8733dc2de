"""The program in the tests' own process, which spares each command its imports and loading the playbooks."""

import asyncio
import io
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from bot.cli.main import main
from tests.support.bot import Ran
from tests.support.diagnosing import library


async def in_process(*arguments):
    """One at a time. In a thread, since a command has its own event loop and the sandbox needs this one."""
    out, err, loaded = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO(), library()

    def run():
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        return ended.value.code

    with (
        patch("gc.disable"),
        patch("bot.logs.configure_logs"),
        patch("bot.diagnosis.loading.load_library", return_value=loaded),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = await asyncio.to_thread(run)
    return Ran(status, out.buffer.getvalue().decode(), err.getvalue())
