import io
import signal
import sys

import pytest
import typer

from bot.cli.fix import ask_at_terminal


class CtrlCThenYes(io.StringIO):
    def readline(self):
        signal.raise_signal(signal.SIGINT)
        return "y\n"


def test_ctrl_c_ends_the_question_before_a_fix(monkeypatch):
    def deferring(*_):
        """Like asyncio.run's handler, which takes effect only at the next await."""

    monkeypatch.setattr(sys, "stdin", CtrlCThenYes())
    before = signal.signal(signal.SIGINT, deferring)
    try:
        with pytest.raises(typer.Abort):
            ask_at_terminal("Run this?")
        assert signal.getsignal(signal.SIGINT) is deferring
    finally:
        signal.signal(signal.SIGINT, before)
