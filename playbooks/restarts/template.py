"""Patches to a workload's pod template, offered only where they would roll out."""

from dataclasses import dataclass
from typing import Any

from bot.diagnosis.interface import Fix, Write
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, STATEFUL_SET
from bot.model.objects.pods import Container
from bot.model.objects.workloads import Workload
from bot.model.plans import Change, Plan, patch
from bot.model.words import listing
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting

PATCHABLE = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
ALREADY_CHANGED = (
    "The pod template differs from the restarting pods: a change is rolling out, or admission alters them."
)


class NoFix(Exception):
    """Says why no patch is offered."""


def container_writes(*fields: str) -> tuple[Write, ...]:
    lists = ("containers", "initContainers")
    paths = tuple(f"/spec/template/spec/{each}/*/{field}" for each in lists for field in fields)
    return tuple(Write("patch", kind, paths) for kind in PATCHABLE)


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
        return Plan(
            fix.id,
            title,
            self.workload.ref,
            (patch(self.workload, *changes),),
            notes=(*notes, *self.notes),
            if_ineffective=if_ineffective,
            settle=self.loop.settle,
            owed=() if self.loop.view.live else ("a dry run of the patch",),
        )


def template_of(loop: Loop) -> Template:
    workload = loop.view.resolve(loop.subject)
    if loop.subject.kind == "Pod":
        raise NoFix("A bare or static pod has no template to patch. Change its manifest and create it again.")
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
        notes.append("A StatefulSet can wait for ever on a pod that is not ready. If so, delete that pod.")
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
