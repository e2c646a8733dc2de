"""What a log says that its program could not reach, in the words of common runtimes and drivers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\]|(?<![\w:])::1\b)"
# Programs go on working without these.
TELEMETRY = re.compile(
    r"otel|otlp|telemetry|jaeger|zipkin|statsd|sentry|datadog|tracing|traces", re.IGNORECASE
)
FATAL = re.compile(
    r"^F\d{4} |^(?:panic|Caused by): |^Exception in thread|^[\w.]+(?:Error|Exception): "
    r"|(?i:\b(?:fatal|emerg|panicked)\b)"
)
STACK_FRAME = re.compile(r"\s+(?:at |File \"|/\S+\.go:\d+|\.\.\. \d+ more|--?\w)|goroutine \d+ |\S+\(.*\)$")

_NO_ANSWER = (
    r"connection (?:to \S+ )?refused|i/o timeout|no route to host|network is unreachable"
    r"|E(?:CONNREFUSED|TIMEDOUT|HOSTUNREACH|NETUNREACH)|Connect(?:ion)?(?:Timeout)?(?:Exception|Error)"
    r"|(?:could not|couldn't|can't|cannot|unable to|failed to|error) (?:connect|reach|dial)"
    r"|connect(?:ion)? (?:to \S+ )?(?:attempt |call )?(?:timed out|timeout|failed)"
    r"|connection to .{1,120} (?:failed|could not be established)|Communications link failure"
    r"|server ?selection ?(?:timeout|error)|NoBrokersAvailable|run out of available brokers"
    r"|(?:obtain|acquire|acquiring) (?:a |JDBC )?connection|Connection is not available"
    r"|waiting for (?:the )?(?:db|database|postgres|mysql|maria|mongo|redis|kafka|rabbit)"
)
_NO_SUCH_NAME = (
    r"no such host|ENOTFOUND|UnknownHostException|could not (?:translate|resolve) host"
    r"|Name or service not known|Name does not resolve|Unknown (?:MySQL )?server host|host not found"
)
# Neither the caller's address nor its settings are at fault in these.
_OTHERS_TROUBLE = (
    r"EAI_AGAIN|Temporary failure in name resolution|server misbehaving|:53: (?:read|dial) udp"
    r"|database system is (?:starting up|shutting down|in recovery|not (?:yet )?accepting)"
    r"|too many (?:connections|clients)|remaining connection slots|LOADING Redis|CLUSTERDOWN"
    r"|503 Service Unavailable|no healthy upstream|database (?:is )?(?:unavailable|down|unreachable)"
)
_FAILED = re.compile(f"{_NO_ANSWER}|{_NO_SUCH_NAME}|{_OTHERS_TROUBLE}", re.IGNORECASE)
# The dependency answered, or the caller is one of the program's own clients.
_NOT_AN_OUTAGE = re.compile(
    rf"{LOOPBACK}|authentication failed|Access denied|does not exist|x509|certificate|handshake error from"
    r"|->\S{1,47}:[3-6]\d{4}\b",
    re.IGNORECASE,
)
_RECOVERED = re.compile(
    r"(?<!not )(?<!be )\b(?:re)?connected\b|connection (?:\w+ ){0,3}(?<!be )(?<!not )established",
    re.IGNORECASE,
)
_MILD = re.compile(r"^[IW]\d{4} |\b(?:warn(?:ing)?|info|debug)\b", re.IGNORECASE)
_ABOUT_A_DEPENDENCY = re.compile(
    r"connect|database|\bdb\b|sql|redis|mongo|kafka|broker|time[d ]*out|deadline|unavailable|retries|attempts"
    r"|giving up",
    re.IGNORECASE,
)

_HOST = r"(?P<host>[a-z][a-z0-9.-]{0,252}|\d{1,3}(?:\.\d{1,3}){3})"
_PORT = r"(?P<port>\d{2,5})\b"
_QUOTE = r"\\?[\"'`]?"
_ADDRESSES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w.-]){_HOST}(?:/[\d.]+|/<unresolved>)?{_QUOTE}:{_QUOTE}{_PORT}(?!->)",
        rf"\[(?P<host>[0-9a-f]*:[0-9a-f:]+)\]:{_PORT}(?!->)",
        rf"\({_QUOTE}{_HOST}{_QUOTE}, {_PORT}\)",
        rf"(?:host[= ]|server at |connect to ){_QUOTE}{_HOST}{_QUOTE}(?: \(\S+\))?,? port[= ]{_PORT}",
        r"(?:lookup |ENOTFOUND |EAI_AGAIN |UnknownHostException: |host name |server (?:at|on|host) |host[=:] ?"
        rf"|upstream |://(?:[^\s/@]*@)?){_QUOTE}{_HOST}(?![\w@])",
    )
)
_SOURCE_FILE = re.compile(r"\.(?:go|py|java|js|ts|rb|rs|cs|cc?|kt|php)$")
_MOST_ADDRESSES = 8


@dataclass(frozen=True)
class Address:
    host: str
    port: int = 0


@dataclass(frozen=True)
class FailedCalls:
    """False when there are none. Some drivers never say which address they tried."""

    lines: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.lines)

    @property
    def addresses(self) -> list[Address]:
        """The latest first."""
        found = dict.fromkeys(each for line in reversed(self.lines) for each in _addresses(line))
        return list(found)[:_MOST_ADDRESSES]

    @property
    def name_unknown(self) -> bool:
        return self._says(_NO_SUCH_NAME)

    @property
    def surely_not_its_own(self) -> bool:
        return self._says(_OTHERS_TROUBLE)

    def _says(self, words: str) -> bool:
        return any(re.search(words, line, re.IGNORECASE) for line in self.lines)


def failed_calls(log: Sequence[str], last: int | None = None) -> FailedCalls:
    """Those that the program did not get past. `last` reads only that many lines, stack frames aside."""
    lines = [line for line in log if _FAILED.search(line) or (line.strip() and not STACK_FRAME.match(line))]
    failed: list[str] = []
    for line in lines[-last:] if last else lines:
        if _FAILED.search(line):
            failed += [] if _NOT_AN_OUTAGE.search(line) or TELEMETRY.search(line) else [line]
        elif _RECOVERED.search(line):
            failed = [each for each in failed if _names_another(line, each)]
        elif _is_own_fault(line):
            failed = [each for each in failed if not _MILD.search(each)]
    return FailedCalls(tuple(failed))


def ends_in_own_fault(log: Sequence[str]) -> bool:
    """It died of an error that has nothing to do with calling anything."""
    fatal = [line for line in log if FATAL.search(line)]
    return bool(fatal) and all(map(_is_own_fault, fatal))


def _is_own_fault(line: str) -> bool:
    return bool(FATAL.search(line)) and not _ABOUT_A_DEPENDENCY.search(line)


def _names_another(success: str, failure: str) -> bool:
    reached, missed = ({each.port for each in _addresses(line)} - {0} for line in (success, failure))
    return bool(reached and missed) and not reached & missed


def _addresses(line: str) -> Iterator[Address]:
    for pattern in _ADDRESSES:
        for found in pattern.finditer(line):
            if not _SOURCE_FILE.search(found["host"]):
                yield Address(found["host"].rstrip("."), int(found.groupdict().get("port", 0)))
