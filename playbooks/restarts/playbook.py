"""Sorts a workload's restarting containers by cause, with one finding for each cause."""

from collections.abc import Iterator

from bot.playbook import (
    EVENT,
    LIMIT_RANGE,
    NODE,
    POD,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    parent_of,
    pods_of,
    top_owner,
    troubled,
)
from playbooks.common.dependencies import LACKED_KINDS
from playbooks.restarts.crash import CRASH_LOOP, crash_finding
from playbooks.restarts.first_failures import probed_pod, wrong_from_the_start
from playbooks.restarts.loop import Loop
from playbooks.restarts.out_of_memory import OOM_KILLED, out_of_memory_finding, ran_out_of_memory
from playbooks.restarts.probe_fixes import ADD_STARTUP_PROBE, BUMP_PROBE, SPLIT_PROBES
from playbooks.restarts.probe_kills import ProbeKill, probe_kill
from playbooks.restarts.probe_loop import PROBE_RESTART_LOOP, probe_finding
from playbooks.restarts.raise_memory_limit import RAISE_MEMORY_LIMIT
from playbooks.restarts.recovered import recovered
from playbooks.restarts.restarting import Restarting, has_restarted, one_off, restarting_in

_RESTARTED = Index(POD, lambda pod: [parent_of(pod)] if has_restarted(pod) else [], only=troubled)


def _select(pod: Pod) -> Ref | None:
    return parent_of(pod) if has_restarted(pod) else None


def _diagnose(view: View, parent: Ref) -> Iterator[Finding]:
    probed = view.get(POD, parent.name, parent.namespace) if parent.kind_id == POD.id else None
    early = list(wrong_from_the_start(view, probed)) if probed else []
    # Most restarts are old. Those must not make every sibling's change re-run this.
    restarted = view.lookup(_RESTARTED, parent, parent.namespace)
    if not early and not any(any(restarting_in(view, pod)) for pod in restarted):
        return
    subject = top_owner(view, parent)
    pods = [pod for pod in pods_of(view, subject) if not pod.finished and not pod.deleting]
    members = [member for pod in pods if has_restarted(pod) for member in restarting_in(view, pod)]

    starved: list[Restarting] = []
    killed: list[ProbeKill] = []
    crashed: list[Restarting] = []
    for member in sorted(members, key=_precedence):
        if ran_out_of_memory(member):
            starved.append(member)
        elif kill := probe_kill(view, member):
            killed += [] if recovered(view, member, kill) else [kill]
        elif not one_off(view, member) and not recovered(view, member, None):
            crashed.append(member)
    killed = killed or early

    if starved:
        yield out_of_memory_finding(Loop(view, subject, pods, starved))
    if killed:
        killed.sort(key=lambda kill: (kill.killing is None, kill.inferred))
        firsts = {kill.member.name: kill for kill in reversed(killed)}
        loop = Loop(view, subject, pods, [kill.member for kill in killed])
        yield probe_finding(loop, [firsts[name] for name in sorted(firsts)])
    if crashed:
        yield crash_finding(Loop(view, subject, pods, crashed))


def _precedence(member: Restarting) -> tuple[bool, float, str]:
    """What starts first can break the rest, and the newest pod runs the newest template."""
    created = member.pod.metadata.creation_timestamp
    return not member.is_init, -created.timestamp() if created else 0, member.pod.name


RESTARTS = Playbook(
    "restarts",
    codes=(OOM_KILLED, PROBE_RESTART_LOOP, CRASH_LOOP),
    triggers=(Trigger(POD, _select, only=troubled), Trigger(EVENT, probed_pod)),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, EVENT, NODE),
    queries=(LIMIT_RANGE,),
    checks=("logs",),
    fixes=(BUMP_PROBE, ADD_STARTUP_PROBE, SPLIT_PROBES, RAISE_MEMORY_LIMIT),
)
