"""A container that is ready again, after restarts that a start or another's outage explains."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import NODE, PODS_BY_NODE, View, earliest, parent_of
from playbooks.common.recovery import LOOP_RESTARTS, outlasted
from playbooks.restarts.dependencies import obstacle_of
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.restarting import Restarting

_SETTLING = timedelta(minutes=20)  # eight restarts, with the kubelet's back-off
_BRIEF = timedelta(seconds=30)
_FEWEST_ON_NODE = 3


def recovered(view: View, member: Restarting, kill: ProbeKill | None) -> bool:
    ended = member.ended
    if member.down or not member.status.ready or ended is None:
        return False
    # Without a readiness probe it is ready at every start, and only a longer run shows anything.
    lasts = outlasted(view, member.status)
    hindered = obstacle_of(view, member)
    backend = hindered.destination.backend if hindered and hindered.destination else None
    if backend and backend.up_since and backend.up_since >= ended - timedelta(seconds=10):
        return True
    # The restart that makes it a loop may be the one that works, and a short wait shows that.
    brief = (member.survived or timedelta(0)) < _BRIEF
    if not lasts and not (brief and kill is None and member.status.restart_count == LOOP_RESTARTS):
        return False
    if hindered:
        return True
    if kill and not (kill.at_first_chance or kill.kind == "startup"):
        return False  # the probe passed and then failed, and may do so again
    return any(start and abs(ended - start) <= _SETTLING for start in _starts(view, member))


def _starts(view: View, member: Restarting) -> Iterator[datetime | None]:
    pod = member.pod
    yield pod.status.start_time or pod.metadata.creation_timestamp
    node = view.get(NODE, pod.spec.node_name)
    if node and node.ready:
        yield node.status.condition("Ready").last_transition_time
    # A node that restarts quickly, or with its control plane, never shows as not ready.
    neighbours = view.lookup(PODS_BY_NODE, pod.spec.node_name) if pod.spec.node_name else ()
    others = [each for each in neighbours if parent_of(each) != parent_of(pod)]
    runs = [status.state.running for each in others for status in each.statuses if status.state.running]
    if len(runs) >= _FEWEST_ON_NODE:
        yield earliest(run.started_at for run in runs)
