"""`kubectl svcat`: the same program, with `diagnose` as the default command and kubectl's way with flags."""

import sys

from typer.main import get_group

from bot.cli import main as program

_SWITCHES = ("-A", "--all-namespaces", "-v", "--verbose", "-h", "--help")


def main() -> None:
    program.main(arguments_for(sys.argv[1:]), "kubectl svcat")


def arguments_for(given: list[str]) -> list[str]:
    """kubectl takes `-n=shop`, and flags before the command."""
    if given in (["-h"], ["--help"], ["--version"]):
        return given
    words = [
        part for word in given for part in (word.split("=", 1) if word[:3] in ("-n=", "-o=") else [word])
    ]
    at = 0
    while at < len(words) and words[at].startswith("-"):
        takes_value = (words[at].startswith("--") or len(words[at]) == 2) and "=" not in words[at]
        at += 2 if takes_value and words[at] not in _SWITCHES else 1
    if at < len(words) and words[at] in get_group(program.app).commands:
        return [words[at], *words[:at], *words[at + 1 :]]
    return ["diagnose", *words]
