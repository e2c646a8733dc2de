"""What a plan's patches to pod templates concern, read from their paths, so that it holds for every fix."""

from msgspec import Struct

from bot.model.plans import Plan, Step
from bot.model.pointers import segments

_PROBES = ("livenessProbe", "startupProbe", "readinessProbe")


class TemplatePatch(Struct, frozen=True):
    position: int  # of the step in its plan
    step: Step
    containers: frozenset[str]  # empty when it concerns the whole pod
    memory_of: frozenset[str]  # the containers whose memory it changes; "" is one given by its position
    probes_of: frozenset[str]

    def concerns(self, container: str) -> bool:
        return not self.containers or container in self.containers

    def changes_memory_of(self, container: str) -> bool:
        return not self.memory_of.isdisjoint((container, ""))

    def changes_probes_of(self, container: str) -> bool:
        return not self.probes_of.isdisjoint((container, ""))


def concerns_whole_pods(plan: Plan) -> bool:
    """As a rollback does. It then answers for whatever goes wrong with the pods."""
    return any(not patch.containers for patch in patched_templates(plan))


def patched_templates(plan: Plan) -> list[TemplatePatch]:
    patches = []
    for position, step in enumerate(plan.steps):
        paths = [segments(change.path) for change in step.changes]
        paths = [path for path in paths if path[:2] == ("spec", "template")]
        if step.target.group != "apps" or not paths:
            continue
        fields = [(_container(path), path[5:]) for path in paths]
        names = frozenset(name for name, _ in fields)
        memory = (
            name
            for name, field in fields
            if field and field == ("resources", "limits", "memory")[: len(field)]
        )
        probes = (name for name, field in fields if field and field[0] in _PROBES)
        patches.append(
            TemplatePatch(
                position, step, frozenset() if "" in names else names, frozenset(memory), frozenset(probes)
            )
        )
    return patches


def _container(path: tuple[str, ...]) -> str:
    inside = len(path) > 4 and path[3] in ("containers", "initContainers") and path[4].startswith("[name=")
    return path[4].removeprefix("[name=").removesuffix("]") if inside else ""
