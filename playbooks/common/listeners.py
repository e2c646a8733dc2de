"""The ports that a container's log says that it listens on."""

import re
from collections.abc import Iterable, Sequence

from bot.playbook import Probe

LOOPBACK_IP = r"(?:127\.0\.0\.1|\[::1\])"  # many print "localhost" whatever they listen on
LISTENING = re.compile(
    r"listen|running (?:on|at)|serving|server (?:at|started)|started (?:on|server)", re.IGNORECASE
)
_ANNOUNCED_PORT = re.compile(r"(?:\bport(?:\(s\))?\W{1,3}|:)(\d{2,5})\b(?![.:]\d)", re.IGNORECASE)
_SIDE_PORT = re.compile(
    rf"metric|prometheus|debug|pprof|jmx|dt_socket|admin|management|localhost|{LOOPBACK_IP}", re.IGNORECASE
)
_GRPC = re.compile(r"grpc(?!.?(?:web|gateway))", re.IGNORECASE)
_STOPPING = re.compile(r"sigterm|signal|shut|stop|terminat|closing|exit", re.IGNORECASE)


def listens_elsewhere(
    log: Sequence[str], probe: Probe, port: int | str, declared: Sequence[int]
) -> int | None:
    """The port that it serves on in place of the probe's, if the log shows one."""
    if probe.grpc:
        for_grpc = [line for line in log if _GRPC.search(line)]
        if (main := _main_ports(for_grpc)) and port not in _ports(for_grpc):
            return main[-1]
    if port in _ports(log):
        return None
    if declared:
        # The probe's port may only be the last to open, unless HTTP is served elsewhere or the start is over.
        last = [line for line in log if line.strip() and not _STOPPING.search(line)][-1:]
        log = [*(line for line in log if probe.http_get and "http" in line.lower()), *last]
    return next((each for each in reversed(_main_ports(log)) if each not in declared), None)


def _main_ports(lines: Iterable[str]) -> list[int]:
    return _ports(line for line in lines if not _SIDE_PORT.search(line))


def _ports(lines: Iterable[str]) -> list[int]:
    return [number for line in lines for number in _announced(line)]


def _announced(line: str) -> list[int]:
    """Only what follows the verb: times and source lines before it look like ports."""
    verb = LISTENING.search(line)
    rest = re.sub(r"\d\d:\d\d:\d\d|\.\w{2,4}:\d+\"", "", line[verb.start() :]) if verb else ""
    return [int(number) for number in _ANNOUNCED_PORT.findall(rest)]
