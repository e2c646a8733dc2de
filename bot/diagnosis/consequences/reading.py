"""Reads what the cache leaves out, and keeps a list of what could not be read."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec

from bot.cluster.decoding import without_nulls
from bot.cluster.view import View
from bot.diagnosis.consequences.specs import Spec, Template
from bot.diagnosis.refusal import Refusal
from bot.model.checks import Unknown
from bot.model.kinds import POD, Index, Kind, T
from bot.model.objects.meta import FullMeta, ManagedObject
from bot.model.objects.pods import Pod
from bot.model.plans import Step
from bot.model.refs import Ref

S = TypeVar("S")
_PODS = Index(POD, lambda pod: [owner] if (owner := pod.controller) else [])


class Reader:
    """It goes on past what it cannot read, so that the rest is asked at once and may still refuse the plan."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.unread: dict[str, str] = {}  # what -> why

    def whole(self, obj: ManagedObject) -> dict[str, Any] | None:
        found = self.view.whole(obj)
        if isinstance(found, Unknown):
            self.unread[f"the whole of {obj.ref}"] = found.reason
            return None
        return found

    def target(self, step: Step) -> dict[str, Any] | None:
        cached = self.view.resolve(step.target)
        meta = FullMeta(step.target.name, step.target.namespace, step.uid)
        return self.whole(cached if isinstance(cached, ManagedObject) else ManagedObject(meta, step.resource))

    def spec_of(self, pod: Pod) -> Spec | None:
        found = self.whole(ManagedObject(FullMeta(pod.name, pod.namespace, pod.metadata.uid), pod.resource))
        return decoded(found, Template).spec if found else None

    def query(self, kind: Kind[T], namespace: str) -> Sequence[T]:
        found = self.view.query(kind, namespace)
        if isinstance(found, Unknown):
            self.unread[f"the {kind.resource.kind}s of {namespace}"] = found.reason
            return ()
        return found

    def pods_of(self, controller: Ref) -> list[Pod]:
        return [pod for pod in self.view.lookup(_PODS, controller, controller.namespace) if not pod.finished]


def decoded(document: Any, model: type[S]) -> S:
    try:
        return msgspec.convert(without_nulls(document), model, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"the workload or its pods would be malformed ({error})") from error
