"""A liveness or startup probe that is seen to be wrong before it has killed three times."""

import re
from collections.abc import Iterator

from bot.playbook import POD, Event, Pod, Ref, View
from playbooks.common.listeners import listens_elsewhere
from playbooks.common.probe_failures import Outcome, events_about, failures_of
from playbooks.common.probes import port_of
from playbooks.common.recovery import LOOP_RESTARTS, RECENT, last_end, outlasted
from playbooks.common.run_logs import current_run
from playbooks.common.wrong_probes import FailingProbe, misdirection
from playbooks.restarts.last_words import last_log
from playbooks.restarts.probe_kills import ProbeKill, probe_kill
from playbooks.restarts.restarting import Restarting
from playbooks.restarts.wrong_probes import misdirection as misdirection_of_kill

_FAILURES = 3
# A program that is still starting also answers with an error status, hangs up, or has not opened its port.
_CERTAIN = re.compile(
    r"TLS, and|another protocol, such|does not speak gRPC|no gRPC health|readiness probe passes|log says"
)


def probed_pod(event: Event) -> Ref | None:
    about = event.involved_object
    failing = event.reason == "Unhealthy" and event.message.startswith(("Liveness", "Startup"))
    return (
        POD.ref(about.name, about.namespace)
        if failing and about.kind == "Pod" and event.times >= _FAILURES
        else None
    )


def wrong_from_the_start(view: View, pod: Pod) -> Iterator[ProbeKill]:
    for status in () if pod.finished or pod.deleting else pod.statuses:
        container = pod.spec.container(status.name)
        if container is None or status.restart_count >= LOOP_RESTARTS:
            continue
        member = Restarting(pod, status, container, last_end(status))
        if kill := _killed(view, member) if member.last else _not_yet_killed(view, member):
            yield kill


def _killed(view: View, member: Restarting) -> ProbeKill | None:
    if outlasted(view, member.status) or not view.within(member.ended, RECENT):
        return None
    kill = probe_kill(view, member)
    if (
        kill is None
        or kill.inferred
        or not kill.at_first_chance
        or (member.status.started and kill.kind == "startup")
    ):
        return None
    reason = misdirection_of_kill(kill, last_log(view, member))
    return kill if _CERTAIN.search(reason) or (reason and member.status.restart_count > 1) else None


def _not_yet_killed(view: View, member: Restarting) -> ProbeKill | None:
    """Only a startup probe waits long enough for this to matter."""
    probe, pod = member.container.startup_probe, member.pod
    if probe is None or member.down or member.status.started or member.status.ready:
        return None
    failures = failures_of(events_about(view, pod, member.name), "startup")
    event = failures.telling
    if event is None or event.times < _FAILURES or failures.usual is Outcome.SLOW:
        return None
    log = [line.text for line in current_run(view, pod, member.status)]
    reason = misdirection(FailingProbe(pod, member.container, probe, failures, never_passed=True), log)
    # A declared port counts only together with a log that says that the program listens on it.
    port = port_of(probe, member.container)
    certain = _CERTAIN.search(reason) or (reason and port and listens_elsewhere(log, probe, port, ()))
    return ProbeKill(member, "startup", probe, None, event, failures) if certain else None
