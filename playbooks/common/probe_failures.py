"""What a probe ran into, from the kubelet's `Unhealthy` events."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from bot.playbook import Event, Pod, View


class Outcome(Enum):
    WRONG = "wrong"  # something answered, and rejected the check itself
    UNROUTABLE = "unroutable"
    CLOSED = "closed"  # nothing listens
    SLOW = "slow"
    DROPPED = "dropped"  # the connection was accepted, then closed with no answer
    UNHEALTHY = "unhealthy"


# Besides the kubelet's words, those of curl, wget, grpc_health_probe and database clients in exec probes.
_WRONG = {
    r"(?:statuscode:|returned error:|HTTP/1\.\d|HTTP Error) (40[0-7]|41[045]|42[16]|431|50[15])\b": (
        r"it is answered with HTTP \1"
    ),
    r"HTTP response to HTTPS client|does not look like a TLS handshake|wrong version number": (
        "it uses TLS, and the port does not"
    ),
    r"remote error: tls: (?!internal error)|x509: |SSL certificate problem": "its TLS handshake is rejected",
    r"malformed HTTP (?:response|status code|version)|HTTP/0\.9 when not allowed": (
        "the port speaks another protocol, such as gRPC or TLS"
    ),
    r"frame too large|unexpected HTTP status code received|unexpected content-type": (
        "the port does not speak gRPC"
    ),
    r"does not implement the grpc health protocol|code = Unimplemented": (
        "the server has no gRPC health service"
    ),
    r"code = NotFound|SERVICE_UNKNOWN": "the gRPC health service does not know the service name",
    r"code = (?:Unauthenticated|PermissionDenied)|NOAUTH|WRONGPASS|Access denied for user"
    r"|authentication failed": "it lacks the right credentials",
    r"stopped after \d+ redirects": "it is redirected in a circle",
    r"executable file (?:\S+ )?not found|not found in \$PATH|command not found|: not found|exec format error"
    r"|(?:exec: |exec failed|\b(?:ba|da|a)?sh: )[^\n]*(?:no such file or directory|permission denied)"
    r"|flag provided but not defined|unknown (?:flag|option)|unrecognized option": "its command cannot be run",
}
# In order: gRPC words a closed port as a timeout, since it keeps dialling until its time is up.
_OUTCOMES = {
    Outcome.WRONG: "|".join(_WRONG),
    Outcome.UNROUTABLE: r"dial tcp \S+ connect: (?:no route to host|network is unreachable)",
    Outcome.CLOSED: r"refused|failed to connect|(?:could not|couldn't|can't|cannot) connect|no response",
    Outcome.SLOW: r"timed out|deadline ?exceeded|Client\.Timeout|(?:i/o|handshake) timeout|timeout awaiting"
    r"|did not complete within|timeout \S+ exceeded",
    Outcome.DROPPED: r"\bEOF\b|reset by peer|broken pipe|Empty reply|server closed idle connection",
}
# The command's own words say nothing of how it ended.
_COMMAND_TIMED_OUT = re.compile(r"probe failed: command (?:timed out|.* timed out)", re.DOTALL)
_REPEATED = 3


def outcome_of(event: Event) -> Outcome:
    return _outcome_in(event.message)


@lru_cache(maxsize=256)  # each look at a pod reads its events again
def _outcome_in(message: str) -> Outcome:
    if _COMMAND_TIMED_OUT.search(message):
        return Outcome.SLOW
    found = (each for each, words in _OUTCOMES.items() if re.search(words, message, re.IGNORECASE))
    return next(found, Outcome.UNHEALTHY)


class Failures:
    """One probe's failures, weighed by their counts: the latest depends on the moment in a run."""

    def __init__(self, latest_first: Iterable[Event] = ()) -> None:
        self._events = [(event, outcome_of(event)) for event in latest_first]
        self._times: Counter[Outcome] = Counter()
        for event, outcome in self._events:
            self._times[outcome] += event.times

    @property
    def usual(self) -> Outcome | None:
        return self._commonest(Outcome)

    @property
    def once_listening(self) -> Outcome | None:
        """The usual outcome, leaving out the closed port with which every run begins."""
        return self._commonest(each for each in Outcome if each is not Outcome.CLOSED)

    def often(self, outcome: Outcome) -> bool:
        """More than the stray failures around a kill."""
        times = self._times[outcome]
        return times >= _REPEATED or 0 < times == max(self._times.values(), default=0)

    @property
    def telling(self) -> Event | None:
        wanted = Outcome.WRONG if self.once_listening is Outcome.WRONG else self.usual
        return next((event for event, outcome in self._events if outcome is wanted), None)

    @property
    def rejection(self) -> str:
        """Why the check itself is rejected, if it is."""
        if self.once_listening is not Outcome.WRONG or self.telling is None:
            return ""
        matches = (
            (re.search(words, self.telling.message, re.IGNORECASE), why) for words, why in _WRONG.items()
        )
        return next(found.expand(why) for found, why in matches if found)

    def _commonest(self, among: Iterable[Outcome]) -> Outcome | None:
        return max((each for each in among if self._times[each]), key=self._times.__getitem__, default=None)


def events_about(view: View, pod: Pod, container: str) -> list[Event]:
    """The latest first."""
    return sorted((e for e in view.events(pod) if _is_about(e, container)), key=recency, reverse=True)


def failures_of(events: Iterable[Event], kind: str) -> Failures:
    """`kind` is "readiness", "liveness" or "startup"."""
    return Failures(
        e for e in events if e.reason == "Unhealthy" and f"{kind} probe failed" in e.message.lower()
    )


def recency(event: Event | None) -> tuple[float, int]:
    seen = event.last_seen if event else None
    return seen.timestamp() if seen else 0, event.times if event else 0


def _is_about(event: Event, container: str) -> bool:
    if path := event.involved_object.field_path:
        return path.endswith(f"{{{container}}}")
    named = re.search(r"[Cc]ontainer (\S+) failed \w+ probe|://([\w-]+):Container failed", event.message)
    return named is None or container in named.groups()
