"""Short commands that set the node up."""

import subprocess
from pathlib import Path

from bot.errors import UserError


def run(*command: object, cwd: Path | None = None) -> None:
    words = [str(word) for word in command]
    try:
        subprocess.run(words, cwd=cwd, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UserError(f"The real node needs {words[0]}, which Debian 12 has.") from error
    except subprocess.CalledProcessError as error:
        raise UserError(f"`{' '.join(words)}` failed: {error.stderr.strip()}") from error
