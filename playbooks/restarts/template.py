"""Patches to a workload's pod template, offered only where they would roll out."""

from dataclasses import dataclass
from typing import Any

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    POD,
    STATEFUL_SET,
    Change,
    Container,
    Fix,
    NoFix,
    Plan,
    Workload,
    Write,
    evict,
    listing,
    patch,
)
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting
from playbooks.restarts.stateful_sets import explicit_partition, looping_pods, otherwise_unready

PATCHABLE = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
ALREADY_CHANGED = (
    "The pod template differs from the restarting pods: a change is rolling out, or admission alters them."
)


def container_writes(*fields: str) -> tuple[Write, ...]:
    lists = ("containers", "initContainers")
    paths = tuple(f"/spec/template/spec/{each}/*/{field}" for each in lists for field in fields)
    return (
        Write("patch", DEPLOYMENT, paths),
        Write("patch", DAEMON_SET, paths),
        Write("patch", STATEFUL_SET, (*paths, "/spec/updateStrategy/rollingUpdate")),
        Write("evict", POD),
    )


def change(member: Restarting, field: str, before: Any, after: Any) -> Change:
    return Change(f"/spec/template/spec/{list_name(member)}/[name={member.name}]/{field}", before, after)


def list_name(member: Restarting) -> str:
    return "initContainers" if member.is_init else "containers"


@dataclass(frozen=True)
class Template:
    loop: Loop
    workload: Workload
    notes: tuple[str, ...]

    def container(self, member: Restarting) -> Container:
        found = self.workload.template.spec.container(member.name)
        if found is None:
            raise NoFix(f"The pod template has no {member.name}. If it is injected, set it at the injector.")
        if found.image != member.container.image and self.workload.updated < self.workload.existing:
            raise NoFix(ALREADY_CHANGED)
        return found

    def plan(self, fix: Fix, title: str, changes: list[Change], *notes: str, if_ineffective: str) -> Plan:
        evicted = []
        if self.workload.ref.kind_id == STATEFUL_SET.id:
            changes, evicted = [*changes, *explicit_partition(self.workload)], looping_pods(self.loop)
        owed = (
            "a dry run of the patch",
            *(["that disruption budgets allow the evictions"] if evicted else []),
        )
        return Plan(
            fix.id,
            title,
            self.workload.ref,
            (patch(self.workload, *changes), *map(evict, evicted)),
            notes=(*notes, *self.notes),
            if_ineffective=if_ineffective,
            settle=self.loop.settle,
            owed=owed,
        )


def template_of(loop: Loop) -> Template:
    workload = loop.view.resolve(loop.subject)
    if loop.subject.kind == "Pod":
        raise NoFix(
            "A bare or static pod has no template to patch. Change its manifest, and keep a copy before "
            "you replace the pod: nothing else recreates a bare one, and its emptyDir volumes go with it."
        )
    if loop.subject.kind_id not in {kind.id for kind in PATCHABLE}:
        raise NoFix(f"A patch to a {loop.subject.kind} would not reach these pods. Change it at its source.")
    if not isinstance(workload, Workload):
        raise NoFix(f"The bot cannot see {loop.subject} itself.")
    if reason := _why_no_rollout(workload):
        raise NoFix(f"A patch would not roll out: {reason}.")
    if dead := loop.dead_nodes:
        raise NoFix(f"Mend the node first: {listing(dead)}.")
    notes = ["Every pod of the workload is replaced."]
    if workload.resource.kind == "StatefulSet":
        if unready := listing(pod.name for pod in otherwise_unready(loop)):
            raise NoFix(f"A patch would not roll out: it waits for {unready}, not ready for another reason.")
        notes.append(
            "A StatefulSet does not replace a pod that is not ready, so those that restart are evicted."
        )
        if explicit_partition(workload):
            notes.append(
                "Partition 0 is the default. Unless it is set, evicted pods return with the old template."
            )
    return Template(loop, workload, tuple(notes))


def _why_no_rollout(workload: Workload) -> str:
    strategy = workload.spec.update_strategy
    if workload.deleting:
        return "the workload is being deleted"
    if workload.spec.paused:
        return "the Deployment is paused"
    if strategy and strategy.type == "OnDelete":
        return "the update strategy is OnDelete"
    if strategy and strategy.rolling_update and strategy.rolling_update.partition:
        return f"the update is held at partition {strategy.rolling_update.partition}"
    return ""
