"""Installs the node's programs, then runs a command where it can start the node."""

import asyncio
import os
import sys

from bot.errors import UserError
from bot.sandbox.node.debian import unpacked
from bot.sandbox.node.isolation import run_isolated
from bot.sandbox.programs import CONTROL_PLANE, installed


def main(command: list[str]) -> int | str:
    if not command:
        return "Usage: python -m bot.sandbox.node COMMAND [ARGUMENT...]"
    if sys.platform != "linux" or os.geteuid() != 0:
        print("Skipped: the real node needs root on Linux, to give its user namespace a range of ids.")
        return 0
    os.umask(0o022)  # what is installed and mounted here is for another user
    try:
        # There is no network inside.
        asyncio.run(installed(CONTROL_PLANE))
        asyncio.run(unpacked())
        return run_isolated(command)
    except UserError as error:
        return str(error)
    except KeyboardInterrupt:
        return "Stopped, and the node is gone."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
