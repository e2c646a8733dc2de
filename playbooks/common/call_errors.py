"""How a call failed: an outage, a name that does not resolve, or an answer that turns the caller away."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from itertools import pairwise, takewhile

from msgspec import Struct

from playbooks.common.failed_calls import (
    LOOPBACK,
    STACK_FRAME,
    TELEMETRY,
    Address,
    FailedCalls,
    addresses_in,
    died_of_own_fault,
    failed_calls,
    is_mild,
    is_other_error,
)


class Trouble(Enum):
    """Each value is about what was called, and follows a colon."""

    NO_RESOLVER = "lookups of its name fail"
    NO_SUCH_NAME = "its name does not resolve"
    FULL = "it has no connection to spare"
    TIMEOUT = "connections time out"
    NO_ROUTE = "there is no route to it"
    REFUSED = "connections are refused"
    UNAVAILABLE = "it is not available"
    LOGIN = "it answers, and refuses the login"
    NO_DATABASE = "it answers, and does not have that database"
    READ_ONLY = "it answers, and takes no writes"
    CERTIFICATE = "it answers, and its certificate is not accepted"

    @property
    def answered(self) -> bool:
        """What was called is up, so this is no outage."""
        return self in _ANSWERS


_NAME = r"""\\?["'`]?([\w.@-]+)"""
_ANSWERS = {
    Trouble.LOGIN: rf"(?:authentication failed|Access denied|Login failed|no pg_hba\.conf entry).{{0,60}}? user {_NAME}"
    r"|WRONGPASS|NOAUTH|ERR invalid password|ACCESS_REFUSED|SaslAuthenticationException|ORA-01017"
    r"|\b(?:Mongo\w{0,20}Error|MongoSecurityException|OperationFailure|SASL|SCRAM).{0,80}Authentication ?failed",
    Trouble.NO_DATABASE: rf"database {_NAME}\\?[\"'`]? does not exist|(?:Unknown|Cannot open) database \\?[\"']([\w-]+)",
    Trouble.READ_ONLY: r"against a read.only (?:replica|slave)|in a read.only transaction"
    r"|running with the --(?:super-)?read-only option|NotWritablePrimary",
    Trouble.CERTIFICATE: r"x509: certificate|certificate verify failed|PKIX path|CERT_HAS_EXPIRED|ERR_TLS_CERT"
    r"|Error: (?:certificate has expired|self.signed certificate|unable to verify the first certificate)",
}
_OUTAGES = {
    Trouble.NO_RESOLVER: r"EAI_AGAIN|Temporary failure in name resolution|server misbehaving|\[Errno -3\]"
    r"|:53: (?:read|dial|write) (?:udp|tcp)|lookup \S+ (?:on \S+ |: )?i/o timeout|DnsNameResolverTimeout"
    r"|Resolving timed out|UnknownHostException.*Try again|no servers could be reached",
    Trouble.FULL: r"too many (?:connections|clients)|remaining connection slots|max number of clients",
    Trouble.NO_ROUTE: r"no ?route ?to ?host|network is unreachable|E(?:HOST|NET)UNREACH|errno\W{1,3}1(?:01|13)\b",
    Trouble.REFUSED: r"refused|errno\W{1,3}111\b|\(111\)",
    Trouble.TIMEOUT: r"time[d _]*out(?![=:] ?\d|MS)|deadline exceeded|errno\W{1,3}110\b|\(110\)",
}
# These are said both when the resolver knows no such name and when it does not answer.
_VAGUE_ABOUT_NAMES = re.compile(
    r"UnknownHostException(?!.*(?:not known|not resolve))|UnresolvedAddress|could not resolve host|host not found"
    r"|bad address|can't resolve|No resolvable|DNS resolution failed|Unknown (?:MySQL )?server host",
    re.IGNORECASE,
)
# A server logs its own clients' failed logins and handshakes in the same words.
_AS_SERVER = re.compile(
    r"handshake error from|Unable to authenticate the request|\[\d+\]:? (?:\S+ )?FATAL:  |\[(?:Note|Warning)\]"
    rf"|{LOOPBACK}:\d"
)
_PORTS_BY_WORDS = {
    r"postgres|psycopg|PSQL|\bpq:|asyncpg|Npgsql|password authentication|database \S+ does not exist": 5432,
    r"mysql|maria|Communications link failure|Access denied for user|Unknown database": 3306,
    r"redis|WRONGPASS|NOAUTH": 6379,
    r"mongo": 27017,
    r"kafka|NoBrokersAvailable": 9092,
    r"amqp|rabbit|ACCESS_REFUSED": 5672,
}
_NEAR_THE_END = 20  # lines, stack frames aside


class CallError(Struct, frozen=True):
    trouble: Trouble
    lines: tuple[str, ...]
    addresses: tuple[Address, ...]  # the latest first
    at_the_end: bool = True  # otherwise the program went on for long after it
    about: str = ""  # the user or database that was turned away; never to be printed

    @property
    def resolver_may_be_silent(self) -> bool:
        vague = self.trouble is Trouble.NO_SUCH_NAME and any(map(_VAGUE_ABOUT_NAMES.search, self.lines))
        return vague or self.trouble is Trouble.NO_RESOLVER

    @property
    def usual_port(self) -> int:
        """Of the protocol whose driver is speaking."""
        return next((port for words, port in _PORTS_BY_WORDS.items() if self.says(words)), 0)

    def says(self, words: str) -> bool:
        return any(re.search(words, line, re.IGNORECASE) for line in self.lines)


@lru_cache(maxsize=512)  # several playbooks ask about one log, and again at every change to its pod
def call_error(log: tuple[str, ...]) -> CallError | None:
    """The failed call that the program did not get past, unless it then died of something else."""
    end = [line for line in log if line.strip() and not STACK_FRAME.match(line)][-_NEAR_THE_END:]
    if answer := _last_answer(end):
        return None if died_of_own_fault(end[end.index(answer.lines[0]) + 1 :]) else answer
    if died_of_own_fault(log):
        return None
    late = failed_calls(log, _NEAR_THE_END)
    calls = failed_calls(log)
    if not calls:
        return None
    if late and all(map(is_mild, late.lines)) and _fails_otherwise(end, late):
        late = FailedCalls(())
    # Some drivers give the reason on the next line.
    reasons = [after for line, after in pairwise(end) if line in late.lines[-1:]]
    lines = (*(late or calls).lines[-3:], *(each for each in reasons if each.startswith((" ", "\t"))))
    addresses = tuple(each for each in calls.addresses if each.port != 53)
    return CallError(_trouble(lines), lines, addresses, at_the_end=bool(late))


def _fails_otherwise(end: Sequence[str], calls: FailedCalls) -> bool:
    after = takewhile(lambda line: line != calls.lines[-1], reversed(end))
    return any(map(is_other_error, after))


def _trouble(lines: Sequence[str]) -> Trouble:
    """The latest line that says more than that the call failed."""
    for line in reversed(lines):
        found = next(
            (each for each, words in _OUTAGES.items() if re.search(words, line, re.IGNORECASE)), None
        )
        if found is not Trouble.NO_RESOLVER and FailedCalls((line,)).name_unknown:
            return Trouble.NO_SUCH_NAME
        if found:
            return found
    return Trouble.UNAVAILABLE


def _last_answer(end: Sequence[str]) -> CallError | None:
    for index, line in reversed(list(enumerate(end))):
        if _AS_SERVER.search(line) or TELEMETRY.search(line):
            continue
        for trouble, words in _ANSWERS.items():
            if found := re.search(words, line, re.IGNORECASE):
                if failed_calls(end[index + 1 :]).addresses:
                    return None
                about = next(filter(None, found.groups()), "")
                return CallError(trouble, (line,), tuple(dict.fromkeys(addresses_in(line))), about=about)
    return None
