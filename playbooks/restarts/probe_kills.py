"""Whether a probe ended a container's last run, and what the probe ran into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from bot.playbook import Container, Event, Probe, View
from playbooks.common.probe_failures import Failures, Outcome, events_about, failures_of, recency
from playbooks.common.probes import same_check, tolerance
from playbooks.restarts.restarting import Restarting

_SLACK = 5  # seconds
_EVENT_LAG = timedelta(hours=1)  # the kubelet drops most events of a pod that makes many
_STOPPED = (0, 137, 143)
_LONG_RUN = 900  # seconds


@dataclass(frozen=True)
class ProbeKill:
    member: Restarting
    kind: str  # "liveness" or "startup"
    probe: Probe | None
    killing: Event | None = None
    failure: Event | None = None  # the latest
    failures: Failures = field(default_factory=Failures)
    readiness_failures: Failures = field(default_factory=Failures)

    @property
    def inferred(self) -> bool:
        return self.killing is None and self.failure is None

    @property
    def refused(self) -> bool:
        return self.failures.usual is Outcome.CLOSED

    @property
    def slow(self) -> bool:
        """The container listens, and takes longer to answer than the probe waits."""
        return self.failures.usual is Outcome.SLOW

    @property
    def at_first_chance(self) -> bool:
        """As a run ends whose probe never passes."""
        return self.probe is not None and _killed_at_first_chance(self.member, self.probe)

    @property
    def passed_for_long(self) -> bool:
        startup = self.member.container.startup_probe if self.kind == "liveness" else None
        limit = sum(_first_chance(self.member, each) for each in (self.probe, startup) if each)
        survived = self.member.survived
        return survived is not None and survived.total_seconds() > max(2 * limit, _LONG_RUN)

    @property
    def was_ready(self) -> bool:
        """Ready now, or during the last run: the answer must not change while the container backs off."""
        member = self.member
        unready_for = self._unready_before_run
        passed = member.status.ready or (unready_for is not None and unready_for < timedelta(0))
        return member.container.readiness_probe is not None and passed

    @property
    def before_ready(self) -> bool:
        """Nothing shows that the container had come up when the run ended."""
        if self.kind == "startup":
            return True
        if self.probe is None or self.member.container.startup_probe or self.was_ready:
            return False
        never_ready = (self._unready_before_run or timedelta(0)) > timedelta(0)
        return self.at_first_chance or (self.refused and never_ready)

    @property
    def while_starting(self) -> bool:
        return self.before_ready and not self.slow

    @property
    def _unready_before_run(self) -> timedelta | None:
        """For how long the pod had been unready when the last run began. Negative if it became so later."""
        ready, last = self.member.pod.status.condition("Ready"), self.member.last
        if not (ready.false and ready.last_transition_time and last and last.started_at):
            return None
        return last.started_at - ready.last_transition_time


def probe_kill(view: View, member: Restarting) -> ProbeKill | None:
    every = view.events(member.pod)
    events = events_about(view, member.pod, member.name)
    probes = {"liveness": member.container.liveness_probe, "startup": member.container.startup_probe}
    suspects = [
        ProbeKill(
            member,
            kind,
            probe,
            _first(events, "Killing", f"failed {kind} probe"),
            _first(events, "Unhealthy", f"{kind} probe failed"),
            _killing_failures(events, kind, probe, member.container),
            failures_of(events, "readiness"),
        )
        for kind, probe in probes.items()
    ]
    shown = [suspect for suspect in suspects if _shown_by_events(suspect)]
    if shown:
        return max(shown, key=lambda kill: (kill.killing is not None, recency(kill.killing or kill.failure)))
    # With no events to go by, a run that was stopped just when the probe would give up speaks for itself.
    first = suspects[1] if member.container.startup_probe else suspects[0]
    signalled = member.last is not None and member.last.exit_code != 0
    if any(not signalled or not _says_nothing_of_kills(event) for event in every):
        return None
    if first.probe is None or not _was_stopped(member):
        return None
    on_time = _lasted_until_probe(member, first.probe, with_grace=True)
    return first if on_time and _killed_at_first_chance(member, first.probe) else None


def _says_nothing_of_kills(event: Event) -> bool:
    """These are renewed so often that they can be the only ones left."""
    return event.reason == "BackOff" or event.message.startswith("Readiness probe")


def _shown_by_events(kill: ProbeKill) -> bool:
    member, event = kill.member, kill.killing or kill.failure
    if event is None:
        return False
    started = (member.last.started_at if member.last else None) or member.ended
    early_by = started - event.last_seen if started and event.last_seen else timedelta(0)
    if kill.killing and early_by <= timedelta(seconds=_SLACK):
        return True
    if kill.probe is None or not _lasted_until_probe(member, kill.probe):
        return False
    if early_by > _EVENT_LAG:
        kills = event.times if kill.killing else event.times // kill.probe.failure_threshold
        most = 2 * kills >= member.status.restart_count
        return (most and kill.at_first_chance) or (_was_stopped(member) and (most or kill.at_first_chance))
    if kill.killing:
        return _was_stopped(member) or 2 * event.times >= member.status.restart_count
    # Probes also fail on a container that is dying by itself, which then exits with its own error.
    return _was_stopped(member) and event.times >= kill.probe.failure_threshold


def _was_stopped(member: Restarting) -> bool:
    return member.last is not None and member.last.exit_code in _STOPPED and not member.lost_by_node


def _grace(member: Restarting) -> int:
    ignored_sigterm = member.last is not None and member.last.exit_code == 137
    return member.pod.spec.termination_grace_period_seconds if ignored_sigterm else 0


def _lasted_until_probe(member: Restarting, probe: Probe, *, with_grace: bool = False) -> bool:
    soonest = probe.initial_delay_seconds + tolerance(probe) - probe.period_seconds
    soonest += _grace(member) if with_grace else 0
    return member.survived is None or member.survived.total_seconds() >= soonest - 2


def _first_chance(member: Restarting, probe: Probe) -> int:
    """The most seconds that a run lasts if the probe never passes."""
    attempts = probe.failure_threshold * max(probe.period_seconds, probe.timeout_seconds)
    return probe.initial_delay_seconds + attempts + probe.timeout_seconds + _grace(member) + _SLACK


def _killed_at_first_chance(member: Restarting, probe: Probe) -> bool:
    return member.survived is not None and member.survived.total_seconds() <= _first_chance(member, probe)


def _first(events: Sequence[Event], reason: str, words: str) -> Event | None:
    return next((e for e in events if e.reason == reason and words in e.message.lower()), None)


def _killing_failures(
    events: Sequence[Event], kind: str, probe: Probe | None, container: Container
) -> Failures:
    """Where the kubelet dropped this probe's events, a readiness probe with the same check tells as much."""
    own, ready = failures_of(events, kind), container.readiness_probe
    if own.usual is None and probe and ready and same_check(probe, ready, container):
        return failures_of(events, "readiness")
    return own
