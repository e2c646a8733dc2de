"""What a log says that its program could not reach, in the words of common runtimes and drivers."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\]|(?<![\w:])::1\b)"
# Programs go on working without these.
TELEMETRY = re.compile(
    r"(?<![a-z])otel|otlp|telemetry|jaeger|zipkin|statsd|sentry|datadog|tracing|traces", re.IGNORECASE
)
FATAL = re.compile(
    r"^F\d{4} |^(?:panic|Caused by): |^Exception in thread|^[\w.]+(?:Error|Exception): "
    r"|(?i:\b(?:fatal|emerg|panicked)\b)"
)
STACK_FRAME = re.compile(r"\s+(?:at |File \"|/\S+\.go:\d+|\.\.\. \d+ more|--?\w)|goroutine \d+ |\S+\(.*\)$")

_NO_ANSWER = (
    r"connection (?:to \S+ )?refused|i/o timeout|no route to host|network is unreachable"
    r"|\bE(?:CONNREFUSED|TIMEDOUT|HOSTUNREACH|NETUNREACH)|Connect(?:ion)?(?:Timeout)?(?:Exception|Error)"
    r"|\berrno\W{1,3}(?:101|11[013])\b|SQLSTATE\W{1,4}08\w{3}\b"
    r"|(?:error|failed|could not|unable)\b.{0,60}\b(?:establish|open)(?:ing)? (?:\w+ ){0,3}connection\b"
    r"|(?:could not|couldn't|can't|cannot|unable to|failed to|error) (?:connect|reach|dial)"
    r"|connect(?:ion)? (?:to \S+ )?(?:attempt |call )?(?:timed out|timeout|failed)"
    r"|connection to .{1,120} (?:failed|could not be established)|Communications link failure"
    r"|server ?selection ?(?:timeout|error)|NoBrokersAvailable|run out of available brokers"
    r"|(?:obtain|acquire|acquiring) (?:a |JDBC )?connection|Connection is not available"
    r"|(?:Get|Post|Put|Head) \S*https?://\S+ (?:context deadline exceeded|net/http: request canceled)"
    r"|dial tcp \S+ (?:connect: )?(?:operation (?:was canceled|timed out)|context deadline exceeded)"
    r"|UND_ERR_CONNECT_TIMEOUT|Timeout connecting to|NoRouteToHostException|pool timed out"
    r"|:\d+ - no response|waiting (?:\d+ seconds )?for \S+:\d{2,5}\b|Timed out after \d+ ms while waiting"
    r"|timeout occurr?ed after \d+ms selecting a server|Timed out waiting for a node assignment"
    r"|waiting for (?:the )?(?:db|database|postgres|mysql|maria|mongo|redis|kafka|rabbit)"
)
_NO_SUCH_NAME = (
    r"no such host|\bENOTFOUND|UnknownHostException|could not (?:translate|resolve) host"
    r"|Name or service not known|Name does not resolve|Unknown (?:MySQL )?server host|host not found"
    r"|NameResolutionError|UnresolvedAddressException|bad address '|can't resolve '|No resolvable bootstrap urls"
    r"|server can't find |produced zero addresses|DNS resolution failed"
)
# Neither the caller's address nor its settings are at fault in these.
_OTHERS_TROUBLE = (
    r"EAI_AGAIN|Temporary failure in name resolution|server misbehaving|:53: (?:read|dial|write) udp"
    r"|\[Errno -3\]|lookup \S+ (?:on \S+ |: )?i/o timeout|DnsNameResolverTimeout|Resolving timed out"
    r"|no servers could be reached"
    r"|database system is (?:starting up|shutting down|in recovery|not (?:yet )?accepting)"
    r"|too many (?:connections|clients)|remaining connection slots|LOADING Redis|CLUSTERDOWN"
    r"|503 (?:Server Error: )?Service Unavailable|no healthy upstream|database (?:is )?(?:unavailable|down|unreachable)"
    r"|max number of clients reached"
)
_FAILED = re.compile(f"{_NO_ANSWER}|{_NO_SUCH_NAME}|{_OTHERS_TROUBLE}", re.IGNORECASE)
# Messages are translated and reworded, but an error that names a database's or a broker's port is about a call.
STORE_PORTS = {1433, 1521, 2379, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 9200, 11211, 26257, 27017}
_ERROR = re.compile(r"^[EF]\d{4} |(?:Error|Exception)\b|(?i:\b(?:error|fatal|panic|critical|severe)\b)")
_OWN_PORT = re.compile(r"\b(?:listen|bind)", re.IGNORECASE)
# The dependency answered, or the caller is one of the program's own clients.
_NOT_AN_OUTAGE = re.compile(
    rf"{LOOPBACK}|authentication failed|Access denied|does not exist|x509|(?<![/\w])certificate\b|handshake error from"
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
# The code cannot be loaded, even if what it lacks is a database's driver.
_UNLOADABLE = re.compile(
    r"\b(?:Import|ModuleNotFound|Syntax|Name|Reference|Load|NoClassDefFound|NoSuchMethod)Error\b"
    r"|ClassNotFoundException|Cannot find module|^\s+(?:from \S+ )?import "
)
_DEFECT = re.compile(
    r"(?:Type|Attribute|Key|Index|Value|Validation|Argument|Null\w+|NoMethod|FileNotFound)(?:Error|Exception)"
    r"|runtime error|nil (?:map|pointer)|out of (?:range|bounds)|no such file|permission denied|pars(?:e|ing)\b"
    r"|\b(?:missing|required|invalid|unknown|unrecogni[sz]ed|unsupported|undefined|not (?:set|defined))\b",
    re.IGNORECASE,
)

_BAD_SETTING = re.compile(
    r"is (?:not set|required)|must be set|unknown (?:flag|option|command)|flag provided but not|no such file"
    r"|permission denied|no space left|address already in use|KeyError",
    re.IGNORECASE,
)

_HOST = r"(?P<host>[a-z][a-z0-9.-]{0,252}|\d{1,3}(?:\.\d{1,3}){3})"
_PORT = r"(?P<port>\d{2,5})\b(?![^\s/,]{0,64}@)"
_QUOTE = r"\\?[\"'`]?"
_ADDRESSES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w.-]){_HOST}(?:/[\d.]+|/<unresolved>)?[`']?:[`']?{_PORT}(?!->|[-:.]\d)",
        rf"\[(?P<host>[0-9a-f]*:[0-9a-f:]+)\]:{_PORT}(?!->)",
        rf"\({_HOST}\),? (?:port |and accepting.*port ){_PORT}",
        rf"\({_QUOTE}{_HOST}{_QUOTE}, {_PORT}\)",
        rf"(?:host[= ]|server at |connect to ){_QUOTE}{_HOST}{_QUOTE}(?: \(\S+\))?,? port[= ]{_PORT}",
        r"(?:lookup |ENOTFOUND |EAI_AGAIN |UnknownHostException: |host name |server (?:at|on|host) |host[=:] ?"
        r"|resolve host: |[Ff]ailed to resolve |can't (?:resolve|find) |bad address "
        rf"|upstream |://(?:[^\s/@]*@)?){_QUOTE}{_HOST}(?![\w@])",
    )
)
_SOURCE_FILE = re.compile(
    r"\.(?:go|py|java|js|ts|rb|rs|cs|cc?|kt|php|scala|exs?|erl|lua|conf|ya?ml|json|xml)$"
)
_MOST_ADDRESSES = 8


class Address(Struct, frozen=True):
    host: str
    port: int = 0


class FailedCalls(Struct, frozen=True):
    """False when there are none. Some drivers never say which address they tried."""

    lines: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.lines)

    @property
    def addresses(self) -> list[Address]:
        """The latest first."""
        found = dict.fromkeys(each for line in reversed(self.lines) for each in addresses_in(line))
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
    read = (
        line for line in reversed(log) if (line.strip() and not STACK_FRAME.match(line)) or _is_failure(line)
    )
    failed: list[str] = []
    for line in reversed(list(islice(read, last or None))):
        if _is_failure(line):
            failed += [] if _NOT_AN_OUTAGE.search(line) or TELEMETRY.search(line) else [line]
        elif _RECOVERED.search(line):
            failed = [each for each in failed if _names_another(line, each)]
        elif _is_own_fault(line):
            failed = [each for each in failed if not _MILD.search(each)]
    return FailedCalls(tuple(failed))


def ends_in_own_fault(log: Sequence[str]) -> bool:
    """It died of a defect in its code or settings. An error in words that say neither is no proof."""
    fatal = [index for index, line in enumerate(log) if FATAL.search(line)]
    if not fatal or not all(_is_own_fault(log[index]) for index in fatal):
        return False
    # Some runtimes give the reason on the next line.
    said = (line for index in fatal for line in log[index : index + 2])
    return any(_UNLOADABLE.search(line) or _DEFECT.search(line) for line in said)


def died_of_own_fault(log: Sequence[str]) -> bool:
    """Its last fatal line is about its own code or settings, whatever calls failed on the way there."""
    lines = [line for line in log if line.strip() and not STACK_FRAME.match(line)]
    fatal = [index for index, line in enumerate(lines) if FATAL.search(line)]
    if not fatal or any(_is_failure(line) for line in (*(lines[n] for n in fatal), *lines[fatal[-1] :])):
        return False
    last = lines[fatal[-1]]
    if _UNLOADABLE.search(last) or _BAD_SETTING.search(last):
        return True
    # A program that ignores a failed call trips over the missing connection at once.
    return ends_in_own_fault(log) and not failed_calls(lines[: fatal[0]], last=2)


def is_mild(line: str) -> bool:
    """Its level says that the program went on."""
    return bool(_MILD.search(line[:60])) and not _ERROR.search(line[:60])


def is_other_error(line: str) -> bool:
    """An error that says nothing of a dependency."""
    return bool(_ERROR.search(line)) and not is_mild(line) and not _ABOUT_A_DEPENDENCY.search(line)


def _is_failure(line: str) -> bool:
    if _UNLOADABLE.search(line):
        return False
    if _FAILED.search(line):
        return True
    if not _ERROR.search(line) or _OWN_PORT.search(line):
        return False
    return any(each.port in STORE_PORTS for each in addresses_in(line))


def _is_own_fault(line: str) -> bool:
    return bool(FATAL.search(line) and (_UNLOADABLE.search(line) or not _ABOUT_A_DEPENDENCY.search(line)))


def _names_another(success: str, failure: str) -> bool:
    reached, missed = ({each.port for each in addresses_in(line)} - {0} for line in (success, failure))
    return bool(reached and missed) and not reached & missed


def addresses_in(line: str) -> Iterator[Address]:
    for pattern in _ADDRESSES:
        for found in pattern.finditer(line):
            port = int(found.groupdict().get("port", 0))
            resolver_answered = port == 53 and "no such host" in line
            if not _SOURCE_FILE.search(found["host"]) and not resolver_answered:
                yield Address(found["host"].rstrip("."), port)
