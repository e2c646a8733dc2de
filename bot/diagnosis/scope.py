"""The part of a cluster that a diagnosis is about, and cause trees cut down to it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.view import Reading, View
from bot.diagnosis.engine import Engine
from bot.diagnosis.workloads import pods_of, top_owner, workload_of
from bot.model.findings import SEVERITY_ORDER
from bot.model.incidents import CauseTree
from bot.model.kinds import POD, SERVICE
from bot.model.objects.pods import Pod
from bot.model.refs import Ref
from bot.model.words import listing


class Scope(Struct, frozen=True):
    """With neither namespaces nor objects, it is all that can be seen."""

    namespaces: frozenset[str] = frozenset()
    objects: tuple[Ref, ...] = ()
    fell_back: bool = False  # nobody named the namespace: it is the context's, for want of wider rights

    def __str__(self) -> str:
        return listing([*(f"namespace {name}" for name in sorted(self.namespaces)), *self.objects])

    @property
    def is_narrow(self) -> bool:
        return bool(self.namespaces or self.objects)

    @property
    def homes(self) -> frozenset[str]:
        """The namespaces that have to be seen."""
        return self.namespaces | {ref.namespace for ref in self.objects if ref.namespace}

    def narrowed(self, trees: list[CauseTree], engine: Engine, now: datetime) -> list[CauseTree]:
        """What is about the scope, with the causes above it wherever they are. Worst first."""
        if not self.is_narrow:
            return trees
        view = whole_view(engine, now)
        subjects = {subject for ref in self.objects for subject in subjects_for(view, ref)}
        kept = _pruned(trees, lambda ref: ref.home in self.namespaces or ref in subjects)
        return sorted(kept, key=lambda tree: SEVERITY_ORDER[tree.severity])


EVERYTHING = Scope()


def whole_view(engine: Engine, now: datetime) -> View:
    return View(engine.state, frozenset(engine.state.tables), engine.tuning, now, Reading())


def pods_behind(view: View, ref: Ref) -> Sequence[Pod]:
    """A workload's own pods, or those that a Service selects."""
    if ref.kind_id != SERVICE.id:
        return pods_of(view, ref)
    service = view.get(SERVICE, ref.name, ref.namespace)
    if service is None or not (selector := service.spec.selector):
        return []
    return [pod for pod in view.list(POD, ref.namespace) if selector.items() <= pod.metadata.labels.items()]


def subjects_for(view: View, ref: Ref) -> set[Ref]:
    """Findings about a pod, ReplicaSet or Job are filed under its top owner, and a few under the pod."""
    pods = pods_behind(view, ref)
    return {ref, top_owner(view, ref), *(pod.ref for pod in pods), *(workload_of(view, pod) for pod in pods)}


def _pruned(trees: Iterable[CauseTree], concerns: Callable[[Ref], bool]) -> tuple[CauseTree, ...]:
    cut = (replace(tree, effects=_pruned(tree.effects, concerns)) for tree in trees)
    return tuple(tree for tree in cut if tree.effects or concerns(tree.root.subject))
