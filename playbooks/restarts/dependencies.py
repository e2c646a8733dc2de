"""What a restarting container could not reach, and whether that is in trouble itself."""

from collections.abc import Sequence

from bot.playbook import View
from playbooks.common.dependencies import Dependency, Obstacle, dependencies_down, dependency_at, obstacle
from playbooks.common.failed_calls import LOOPBACK as LOOPBACK  # for playbooks of earlier releases
from playbooks.common.failed_calls import FailedCalls, failed_calls
from playbooks.common.run_logs import last_lines
from playbooks.common.settings import addresses_of
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting

_LAST_LINES = 8


def obstacle_of(view: View, member: Restarting) -> Obstacle | None:
    return (
        None
        if member.never_started
        else obstacle(view, member.pod, last_lines(view, member.pod, member.status))
    )


def failing_dependencies(loop: Loop, member: Restarting) -> list[Dependency]:
    """The log only names a host. That it is down comes from its pods."""
    calls = _failed_calls(loop, member)
    addresses = calls.addresses or (addresses_of(loop.view, loop.subject) if calls else [])
    return dependencies_down(loop.view, addresses, loop.subject)


def named_in_settings_and_down(loop: Loop) -> list[Dependency]:
    """A Service with no pods at all may be a setting that is no longer used."""
    down = dependencies_down(loop.view, addresses_of(loop.view, loop.subject), loop.subject)
    return [each for each in down if each.workloads]


def ended_cut_off(loop: Loop, member: Restarting) -> bool:
    """Its last lines are about something that it cannot reach, and that is not seen to work."""
    calls = _failed_calls(loop, member, _LAST_LINES)
    called = (
        dependency_at(loop.view, each.host, loop.subject) for each in calls.addresses if each.port != 53
    )
    return bool(calls) and (
        calls.surely_not_its_own or not any(each and not (each.down or each.just_up) for each in called)
    )


def dependency_evidence(failing: Sequence[Dependency]) -> list[str]:
    return [f"It cannot reach {each.ref}, which has no working pod" for each in failing]


def _failed_calls(loop: Loop, member: Restarting, last: int | None = None) -> FailedCalls:
    return failed_calls(last_lines(loop.view, member.pod, member.status), last)


def cannot_reach(line: str) -> bool:
    """Something outside the pod. For playbooks of earlier releases."""
    return bool(failed_calls([line]))
