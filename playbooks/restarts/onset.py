"""When a loop began. A pod without a readiness probe is ready at each start, so its conditions do not say."""

import re
from datetime import datetime, timedelta

from bot.playbook import View, earliest
from playbooks.common.back_off import BACK_OFF_RESETS, FIRST_BACK_OFF, LONGEST_BACK_OFF, time_taken
from playbooks.common.probe_failures import events_about
from playbooks.common.recovery import unready_since
from playbooks.restarts.restarting import Restarting

_MOST_OF_ITS_LIFE = 0.7
_MANY = 20


def onset(view: View, member: Restarting) -> datetime | None:
    pod, ended = member.pod, member.ended
    known = earliest((ended, unready_since(pod)))
    born = pod.status.start_time or pod.metadata.creation_timestamp
    if ended is None or member.lost_by_node:
        return known
    taken = _time_taken(member, member.status.restart_count)
    if born and taken >= _MOST_OF_ITS_LIFE * (ended - born):
        return earliest((born, known))
    backing_off = (
        e for e in events_about(view, pod, member.name) if e.reason == "BackOff" and "restart" in e.message
    )
    first = earliest(
        e.first_seen for e in backing_off if e.last_seen and e.last_seen > ended - BACK_OFF_RESETS
    )
    started = member.last.started_at if member.last else None
    never_ready_since = known is not None and started is not None and known < started
    if first or never_ready_since:
        return earliest((first, known))
    return earliest((ended - _time_taken(member, _in_a_row(member)), known))


def _in_a_row(member: Restarting) -> int:
    """The count is over the pod's whole life. The length of the back-off tells how many were in this loop."""
    waiting = member.status.state.waiting
    found = re.search(r"back-off (?:(\d+)m)?(\d+)s", waiting.message, re.IGNORECASE) if waiting else None
    wait = 60 * int(found[1] or 0) + int(found[2]) if found else 0
    quick = (member.survived or timedelta(0)) < BACK_OFF_RESETS
    if member.status.restart_count >= _MANY and quick and wait in (0, LONGEST_BACK_OFF):
        return member.status.restart_count
    return min((wait // FIRST_BACK_OFF).bit_length(), member.status.restart_count)


def _time_taken(member: Restarting, restarts: int) -> timedelta:
    return time_taken(member.survived or timedelta(0), restarts)
