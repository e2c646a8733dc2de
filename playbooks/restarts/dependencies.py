"""What a restarting container could not reach, and whether that is in trouble itself."""

from collections.abc import Sequence
from datetime import timedelta

from bot.playbook import Unknown, Workload
from playbooks.common.dependencies import Dependency, configured_addresses, dependencies_down, dependency_at
from playbooks.common.failed_calls import LOOPBACK as LOOPBACK  # for playbooks of earlier releases
from playbooks.common.failed_calls import Address, FailedCalls, failed_calls
from playbooks.common.run_logs import ended_run
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting

_BEFORE_THE_END = timedelta(minutes=15)
_LAST_LINES = 8


def failing_dependencies(loop: Loop, member: Restarting) -> list[Dependency]:
    """The log only names a host. That it is down comes from its pods."""
    calls = _failed_calls(loop, member)
    addresses = calls.addresses or (_configured(loop) if calls else [])
    return dependencies_down(loop.view, addresses, loop.subject)


def named_in_settings_and_down(loop: Loop) -> list[Dependency]:
    """A Service with no pods at all may be a setting that is no longer used."""
    return [each for each in dependencies_down(loop.view, _configured(loop), loop.subject) if each.workloads]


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
    log, ended = ended_run(loop.view, member.pod, member.status), member.ended
    lines = [line.text for line in log if not (line.time and ended and line.time < ended - _BEFORE_THE_END)]
    return failed_calls([*lines, *(member.last.message.splitlines() if member.last else ())], last)


def _configured(loop: Loop) -> list[Address]:
    workload = loop.view.resolve(loop.subject)
    whole = loop.view.whole(workload) if isinstance(workload, Workload) else {}
    if isinstance(whole, Unknown):
        return []
    return configured_addresses(whole.get("spec", {}).get("template", {}).get("spec", {}))


def cannot_reach(line: str) -> bool:
    """Something outside the pod. For playbooks of earlier releases."""
    return bool(failed_calls([line]))
