"""Workloads whose kubelet evicts or rejects each new pod. No container restarts, so nothing else shows it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.playbook import (
    DAEMON_SET,
    EVENT,
    NODE,
    POD,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Code,
    Event,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    Workload,
    commands,
    latest,
    not_all_running,
    parent_of,
    top_owner,
)
from playbooks.common.nodes import UNDER_PRESSURE
from playbooks.common.quoting import one_line
from playbooks.serving.patience import being_removed

EVICTION_LOOP = Code(
    "eviction-loop",
    about="A workload's pods are evicted or rejected by their kubelet, one after the other.",
    evidence="What the kubelet wrote on three or more recent pods, of which one replaced another.",
    hold=timedelta(minutes=2),
    clear=timedelta(minutes=10),
    depth=22,
)

_REASONS = re.compile(
    r"Evicted|OutOf\S+|NodeAffinity|NodePorts|UnexpectedAdmissionError|(?:Topology|SMT)A\w+Error"
    r"|SysctlForbidden|AppArmor"
)
_FEWEST = 3
_WINDOW = timedelta(hours=3)
_SHORTEST_CALM, _LONGEST_CALM = timedelta(minutes=5), timedelta(hours=1)
_OWN_LIMIT = re.compile(r"ephemeral local storage|local ephemeral storage limit|EmptyDir volume")
_NODE_SHORT = re.compile(r"low on resource: ([\w-]+)|node had condition: \[?(\w+)")


class Eviction(NamedTuple):
    at: datetime
    made: datetime  # the pod's creation, where that is known
    pod: str
    node: str
    message: str


def _maker(pod: Pod) -> Ref | None:
    ended = pod.status.phase == "Failed" and pod.controller and _REASONS.fullmatch(pod.status.reason)
    return parent_of(pod) if ended else None


def _named_maker(event: Event) -> Ref | None:
    """StatefulSets and DaemonSets delete their failed pods, so only events are left. Which it is comes later."""
    about = event.involved_object
    if about.kind != "Pod" or not _REASONS.fullmatch(event.reason):
        return None
    return STATEFUL_SET.ref(about.name.rpartition("-")[0], about.namespace)


_ENDED = Index(POD, lambda pod: [maker] if (maker := _maker(pod)) else [], only=not_all_running)
_REPORTED = Index(EVENT, lambda event: [maker] if (maker := _named_maker(event)) else [])


def _from_pods(view: View, maker: Ref) -> Iterator[Eviction]:
    for pod in view.lookup(_ENDED, maker, maker.namespace):
        if made := pod.metadata.creation_timestamp:
            at = latest(each.last_transition_time for each in pod.status.conditions) or made
            yield Eviction(
                at, made, pod.name, pod.spec.node_name, f"{pod.status.reason}: {pod.status.message}"
            )


def _from_events(view: View, maker: Ref) -> Iterator[Eviction]:
    events = view.lookup(_REPORTED, maker, maker.namespace)
    for event in {(e.involved_object.name, e.involved_object.uid): e for e in events}.values():
        if at := event.last_seen:
            made = at - timedelta(seconds=30)
            yield Eviction(at, made, event.involved_object.name, "", f"{event.reason}: {event.message}")


def _diagnose(view: View, maker: Ref) -> Iterator[Finding]:
    subject, evictions = top_owner(view, maker), list(_from_pods(view, maker))
    if maker.kind_id == STATEFUL_SET.id:
        owners = (view.get(kind, maker.name, maker.namespace) for kind in (STATEFUL_SET, DAEMON_SET))
        if owner := next(filter(None, owners), None):
            subject, evictions = owner.ref, max(evictions, list(_from_events(view, maker)), key=len)
    recent = sorted(each for each in evictions if view.within(each.at, _WINDOW))
    workload = view.resolve(subject)
    stopped = isinstance(workload, Workload) and (not workload.desired or workload.deleting)
    if subject.kind in ("Job", "CronJob") or stopped or being_removed(view, maker.namespace):
        return
    whole = isinstance(workload, Workload) and workload.ready >= workload.desired
    if len(recent) >= _FEWEST and _goes_on(view, recent, whole):
        yield _finding(view, subject, recent)


def _goes_on(view: View, evictions: Sequence[Eviction], whole: bool) -> bool:
    """Replacements went the same way, and the next is not overdue. One shortage or reboot takes many at once."""
    rounds = [evictions[0].at]
    for each in evictions[1:]:
        if each.made >= rounds[-1] - timedelta(seconds=5):
            rounds.append(each.at)
    pace = (rounds[-1] - rounds[0]) / max(len(rounds) - 1, 1)
    if len(rounds) < _FEWEST or (whole and rounds[-1] - rounds[0] < timedelta(minutes=1)):
        return False
    return view.within(evictions[-1].at, min(max(2 * pace, _SHORTEST_CALM), _LONGEST_CALM))


def _finding(view: View, subject: Ref, evictions: Sequence[Eviction]) -> Finding:
    last = evictions[-1]
    short = _NODE_SHORT.search(last.message)
    if _OWN_LIMIT.search(last.message):
        why = "they write more than their own limit on ephemeral storage allows"
        advice = (
            "Find what they write, logs included. Raise the limit that the message names, or use a volume."
        )
    elif short:
        why = f"their node runs short ({short[1] or short[2]})"
        advice = "If they are what fills the node, give them requests and limits that match their use."
    else:
        why = "the kubelet finds that they do not fit its node"
        advice = (
            "If the template sets nodeName, use a node selector instead. Otherwise start from the message."
        )
    verb = "evicted" if last.message.startswith("Evicted") else "rejected"
    workload = view.resolve(subject)
    return Finding(
        code=EVICTION_LOOP.name,
        subject=subject,
        severity="critical" if isinstance(workload, Workload) and not workload.ready else "warning",
        title=f"Pods of {subject.name} keep being {verb}",
        summary=f"Pods of {subject} keep being {verb}: {why}.",
        since=evictions[0].at,
        evidence=(one_line(last.message), f"{len(evictions)} pods were {verb}, the last being {last.pod}"),
        commands=(commands.command(view, "get", "pods", "-o", "wide", namespace=subject.namespace),),
        advice=advice,
        no_fix="Each new pod meets the same end, and deleting the old ones would only remove the evidence.",
        blames=tuple(map(NODE.ref, _nodes(view, evictions))) if short else (),
    )


def _nodes(view: View, evictions: Sequence[Eviction]) -> list[str]:
    """An event does not name the node."""
    named = list(dict.fromkeys(each.node for each in reversed(evictions) if each.node))
    return (named or [node.name for node in view.lookup(UNDER_PRESSURE, True)])[:5]


EVICTIONS = Playbook(
    "evictions",
    codes=(EVICTION_LOOP,),
    triggers=(Trigger(POD, _maker, only=not_all_running), Trigger(EVENT, _named_maker)),
    diagnose=_diagnose,
    reads=WORKLOAD_KINDS,
)
