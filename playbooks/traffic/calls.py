"""What a workload is set to call, and whether its log bears out that a call fails."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.playbook import ContainerStatus, Excerpt, ManagedObject, Pod, Ref, Unknown, View, shorten
from playbooks.common.failed_calls import FailedCalls, ends_in_own_fault, failed_calls
from playbooks.common.run_logs import current_run, ended_run
from playbooks.traffic.settings import Setting, addresses_in

_LAST_LINES = 30


def failing_container(pod: Pod) -> ContainerStatus | None:
    """One that has run and is not ready. What cannot start, or runs out of memory, has not failed on a call."""
    if pod.ready or pod.deleting or pod.finished:
        return None
    for status in pod.statuses:
        ended = status.state.terminated or status.last_state.terminated
        if status.ready or (ended and ended.reason == "OOMKilled"):
            continue
        if status.state.running or (ended and (ended.exit_code or status.restart_count)):
            return status
    return None


def settings_of(view: View, workload: Ref) -> list[Setting]:
    found = view.resolve(workload)
    whole = view.whole(found) if isinstance(found, ManagedObject) else None
    if not isinstance(whole, dict):
        return []
    spec = whole.get("spec", {})
    return addresses_in(spec.get("jobTemplate", {}).get("spec", spec).get("template", {}).get("spec", {}))


@dataclass
class Log:
    """Read only when asked."""

    view: View
    pod: Pod

    @cached_property
    def _status(self) -> ContainerStatus | None:
        return failing_container(self.pod) or next(iter(self.pod.status.container_statuses), None)

    @cached_property
    def lines(self) -> Sequence[str]:
        if not (status := self._status):
            return []
        if self.pod.ready:
            log = self.view.logs(self.pod, status.name, background=True)
            return [] if isinstance(log, Unknown) else [line.text for line in log]
        read = ended_run(self.view, self.pod, status) if status.restart_count else []
        return [line.text for line in read or current_run(self.view, self.pod, status)]

    @cached_property
    def failures(self) -> FailedCalls:
        return FailedCalls(()) if ends_in_own_fault(self.lines) else failed_calls(self.lines, _LAST_LINES)

    def about(self, *hosts: str) -> tuple[Excerpt, ...]:
        """The last failed call that names one of the hosts."""
        named = re.compile("|".join(rf"(?<![\w.-]){re.escape(host)}(?![\w-])" for host in hosts if host))
        lines = [shorten(line, 400) for line in self.failures.lines if named.search(line)]
        if not lines or not self._status:
            return ()
        return (Excerpt(self.pod.namespace, f"{self.pod.name}/{self._status.name}", (lines[-1],)),)

    @property
    def leaves_open(self) -> bool:
        """There is no log, or it tells of a failed call without saying to where."""
        return not self.lines or bool(self.failures and not self.failures.addresses)
