"""What the findings about a workload's restarting containers have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import (
    CLUSTER_VERSION,
    NODE,
    Finding,
    Pod,
    Ref,
    Severity,
    View,
    commands,
    count,
    earliest,
    listing,
    span,
)
from playbooks.common.nodes import is_down
from playbooks.common.recovery import unready_since
from playbooks.restarts.onset import onset
from playbooks.restarts.restarting import LOOP_RESTARTS, Restarting


@dataclass(frozen=True)
class Loop:
    """The containers of one workload that restart for one cause."""

    view: View
    subject: Ref
    pods: Sequence[Pod]  # all that the workload runs
    members: Sequence[Restarting]  # the most telling first

    @property
    def lead(self) -> Restarting:
        return self.members[0]

    @property
    def one_per_container(self) -> list[Restarting]:
        firsts = {member.name: member for member in reversed(self.members)}
        return [firsts[name] for name in sorted(firsts)]

    @property
    def who(self) -> str:
        label = self.lead.label
        return f"{label[0].upper()}{label[1:]} of {self.subject}"

    @property
    def settle(self) -> timedelta | None:
        longest = max((member.survived or timedelta(0) for member in self.members), default=timedelta(0))
        return 2 * longest or None

    @property
    def nodes(self) -> list[str]:
        return sorted({member.pod.spec.node_name for member in self.members} - {""})

    @property
    def dead_nodes(self) -> list[str]:
        """Their nodes, if every one of them is known not to be ready."""
        nodes = [self.view.get(NODE, name) for name in self.nodes]
        dead = all(node and is_down(node) for node in nodes)
        return self.nodes if dead else []

    def finding(
        self,
        code: str,
        *,
        evidence: Sequence[str],
        began: datetime | None = None,
        node_at_fault: bool = False,
        own_fault: bool = False,
        dependencies: Sequence[Ref] = (),
        hold: timedelta | None = None,
        **details: Any,
    ) -> Finding:
        served = any(self._served(member) for member in self.members)
        ends = [member.ended for member in self.members]
        on_node = [] if own_fault else self._node_evidence()
        lead = self.lead
        nodes = self.nodes[:5] if (on_node or node_at_fault) and not self._may_break_node() else []
        return Finding(
            code=code,
            subject=self.subject,
            severity=self._severity(),
            since=earliest([began, *self._onsets()] if served else [*ends, began if hold else None]),
            hold=timedelta(0) if served else hold,
            evidence=(*evidence, *map(self._history, self.one_per_container), *on_node),
            commands=(
                commands.logs(self.view, lead.pod, lead.name, previous=lead.last is not None),
                commands.describe(self.view, lead.pod.ref),
            ),
            stage="running",
            blames=(*map(NODE.ref, nodes), *dependencies),
            **details,
        )

    def _onsets(self) -> list[datetime | None]:
        return [onset(self.view, member) for member in self.members]

    def _may_break_node(self) -> bool:
        """A crashing network plugin makes its node report itself not ready, so the blame runs the other way."""
        nodes = (self.view.get(NODE, name) for name in self.nodes)
        complaining = any(node and node.status.condition("Ready").false for node in nodes)
        return (
            self.subject.kind == "DaemonSet"
            and complaining
            and self.view.tuning.is_system(self.subject.namespace)
        )

    def _served(self, member: Restarting) -> bool:
        if member.lost_by_node:
            # Every container backs off once after a reboot, whatever its count.
            return self.view.held(unready_since(member.pod), timedelta(minutes=15))
        return member.status.restart_count >= LOOP_RESTARTS

    def _severity(self) -> Severity:
        if self.subject.namespace.startswith("openshift-") and all(m.status.ready for m in self.members):
            version = self.view.get(CLUSTER_VERSION, "version")
            if version and version.update_in_progress:
                return "info"
        serves = self.subject.kind in ("Deployment", "StatefulSet", "DaemonSet")
        return "critical" if serves and not any(pod.ready for pod in self.pods) else "warning"

    def _history(self, first: Restarting) -> str:
        alike = [member for member in self.members if member.name == first.name]
        restarts = count(sum(member.status.restart_count for member in alike), "restart")
        line = f"{first.name}: {restarts} in {len(alike)} of {count(len(self.pods), 'pod')}"
        if waiting := first.status.state.waiting:
            line += f", {waiting.reason}"
        if first.last:
            line += f"; last exit code {first.last.exit_code}"
            line += f" ({first.last.reason})" if first.last.reason else ""
            line += f" after running {span(first.survived)}" if first.survived is not None else ""
        return line

    def _node_evidence(self) -> list[str]:
        if dead := self.dead_nodes:
            return [f"Only on nodes that are not ready: {listing(dead)}"]
        elsewhere = [pod for pod in self.pods if pod.spec.node_name not in self.nodes]
        if len(self.nodes) == 1 and len(elsewhere) > 1 and all(pod.ready for pod in elsewhere):
            return [f"Only on node {self.nodes[0]}; the {len(elsewhere)} pods on other nodes are ready"]
        return []
