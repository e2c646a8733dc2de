"""Sifts a workload's logs down to the denials that still stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.playbook import Pod, View
from playbooks.rbac.grants import Grant, grants_to, still_denied
from playbooks.rbac.messages import Denial
from playbooks.rbac.sightings import RECENT, Sighting, is_troubled_now, sightings_in

_MOST_DENIALS = 12  # each costs an access review
_MOST_PODS = 3
_RETRY = timedelta(minutes=5)
_WORTH_A_FRESH_READ = timedelta(hours=1)


@dataclass(frozen=True)
class Standing:
    sighting: Sighting
    grants: Sequence[Grant]
    confirmed: bool  # by an access review or the roles, and not by the log alone

    @property
    def denial(self) -> Denial:
        return self.sighting.denial


def standing_denials(view: View, pods: Sequence[Pod], *, slow_round: bool) -> list[Standing]:
    """On the slow round one pod speaks for all. Otherwise a few are read, as only a leader makes calls."""
    troubled = [pod for pod in pods if is_troubled_now(view, pod)]
    troubled.sort(key=lambda pod: pod.ready)
    running = [pod for pod in pods if pod.status.phase == "Running" and not pod.deleting]
    candidates = {pod.name: pod for pod in (*troubled, *running)}
    for pod in list(candidates.values())[: 1 if view.can_look_again and slow_round else _MOST_PODS]:
        if view.can_look_again and slow_round and not troubled and not _worth_a_fresh_read(view, pod):
            continue
        if found := _checked(view, [s for s in sightings_in(view, pod) if _is_recent(view, s, RECENT)]):
            return found
    return []


def _worth_a_fresh_read(view: View, pod: Pod) -> bool:
    """The slow round's copy of a log is too old to say whether a denial goes on."""
    return any(
        _is_recent(view, s, _WORTH_A_FRESH_READ)
        and not any(g.allows(s.denial) for g in grants_to(view, s.denial.user))
        for s in sightings_in(view, pod, background=True)
    )


def _checked(view: View, sightings: list[Sighting]) -> list[Standing]:
    grants = {user: grants_to(view, user) for user in {sighting.denial.user for sighting in sightings}}
    by_denial = {s.denial: s for s in sorted(sightings, key=lambda s: (s.ended_run, s.times))}
    open_ones = [s for d, s in by_denial.items() if not any(grant.allows(d) for grant in grants[d.user])]
    found = []
    for sighting in sorted(open_ones, key=lambda s: (not s.ended_run, s.denial))[:_MOST_DENIALS]:
        held = grants[sighting.denial.user]
        verdict = still_denied(view, sighting.denial, held, sighting.pod.namespace)
        # A dump may lack the role that has since allowed the call.
        proven = verdict and view.can_check_now
        if verdict is False or (not proven and _stopped_retrying(sighting)):
            continue
        if verdict or _is_recent(view, sighting, _RETRY):
            found.append(Standing(sighting, held, bool(verdict)))
    return found


def _is_recent(view: View, sighting: Sighting, age: timedelta) -> bool:
    down = any(s.name == sighting.container and s.state.running is None for s in sighting.pod.statuses)
    if down:
        return True  # its last run is all that is known of it
    return view.within(sighting.last, age) if sighting.last else sighting.at_end


def _stopped_retrying(sighting: Sighting) -> bool:
    return bool(
        sighting.retried and sighting.last and sighting.log_end and sighting.log_end - sighting.last > _RETRY
    )
