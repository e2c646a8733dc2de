"""Finalizers that hold a namespace's content, or the namespace itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.playbook import POD, ManagedObject, Namespace, View, count, listing
from playbooks.namespaces import clean_up, conditions, protected
from playbooks.namespaces.blocker import Blocker
from playbooks.namespaces.controllers import Controller, controller_of

_CLAIM_PROTECTION = "kubernetes.io/pvc-protection"


@dataclass(frozen=True)
class Hold:
    """One finalizer, with everything that carries it."""

    finalizer: str
    holders: Sequence[ManagedObject]  # empty where the bot cannot list them
    types: set[str]
    guards: str
    controller: Controller

    @property
    def own(self) -> bool:
        return self.types == {"namespaces"}

    @property
    def dead(self) -> bool:
        return self.controller.state == "gone" and not self.guards


def on_content(view: View, namespace: Namespace, objects: Sequence[ManagedObject]) -> list[Hold]:
    reported = conditions.remaining_finalizers(namespace)
    holders: dict[str, list[ManagedObject]] = {name: [] for name in reported}
    for obj in objects:
        for name in obj.metadata.finalizers:
            if obj.deleting or name in reported:
                holders.setdefault(name, []).append(obj)
    unlisted = conditions.remaining_types(namespace).keys() - {str(obj.resource) for obj in objects}
    return [
        _hold(view, name, found, {str(obj.resource) for obj in found} or set(unlisted))
        for name, found in sorted(holders.items())
    ]


def on_namespace(view: View, namespace: Namespace) -> list[Hold]:
    names = {*namespace.metadata.finalizers, *namespace.spec.finalizers} - {"kubernetes"}
    return [_hold(view, name, [namespace], {"namespaces"}) for name in sorted(names)]


def blocker(view: View, namespace: Namespace, hold: Hold) -> Blocker:
    name, controller = hold.finalizer, hold.controller
    subject = f"The Namespace's own finalizer {name}" if hold.own else f"Finalizer {name}"
    if hold.guards:
        what = f"{subject} guards {hold.guards}, and the clean-up has not finished."
        advice = "Find out from its controller's events and logs why the clean-up fails."
        no_fix = f"Removing {name} would leave {hold.guards} behind with nothing to track it."
        if controller.state == "gone":
            advice = (
                "Its controller is gone. Note what these objects stand for, and keep or delete that by hand. "
                "Only then remove the finalizer."
            )
    elif controller.state == "gone":
        what = f"{subject} waits for a controller that is gone."
        advice = "Remove the finalizer, which leaves in place whatever these objects manage elsewhere."
        no_fix = (
            "" if hold.holders else f"The bot cannot list the objects that carry {name}, so it patches none."
        )
    elif controller.state == "present":
        what = f"{subject} has not been removed, though its controller seems to exist."
        advice = (
            "Find its controller and read its logs. It may need a Secret or a RoleBinding "
            "that was deleted with the namespace."
        )
        no_fix = f"{name} is not removed while its controller may still clean up."
    else:
        what = f"{subject} has not been removed."
        advice = (
            "Find its controller and read its logs. Remove the finalizer only if that controller is gone."
        )
        no_fix = f"Nothing proves that the controller of {name} is gone."
    return Blocker(
        f"finalizer {name}",
        what,
        advice,
        no_fix,
        (_carriers(namespace, hold), *_claim_users(view, namespace, hold), *controller.evidence),
        blames=(*controller.blames, *(obj.ref for obj in hold.holders[:20] if not hold.own)),
        shared=(name,) if controller.state == "gone" else (),
        caution=_caution(hold),
    )


def _caution(hold: Hold) -> str:
    if protected.is_built_in(hold.finalizer):
        return ""  # its controller runs already
    # Without the objects it is a guess which type carries which finalizer.
    destroyed = clean_up.destroyed_by(hold.finalizer, hold.types if hold.holders else set(), hold.guards)
    if not destroyed:
        return "Once its controller works again, it may delete whatever these objects manage."
    return (
        f"Take care: the clean-up of {hold.finalizer} deletes {destroyed}. Unless that is meant to go, do not "
        "reinstall, start or mend its controller while the finalizer stands."
    )


def _hold(view: View, name: str, holders: Sequence[ManagedObject], types: set[str]) -> Hold:
    # Without the objects it is a guess which type carries which finalizer, so types then say nothing.
    guards = protected.guarded_by(view, name, types if holders else set())
    if protected.is_built_in(name):
        controller = Controller("present", (f"{name} belongs to the control plane's own controllers",))
    else:
        controller = controller_of(view, name, types, holders)
    return Hold(name, holders, types, guards, controller)


def _carriers(namespace: Namespace, hold: Hold) -> str:
    if hold.holders:
        return f"{hold.finalizer} holds {listing(f'{obj.resource.kind} {obj.name}' for obj in hold.holders)}"
    number = conditions.remaining_finalizers(namespace)[hold.finalizer]
    among = f", among {listing(sorted(hold.types), 8)}" if hold.types else ""
    return f"{hold.finalizer} holds {count(number, 'object')}{among}"


def _claim_users(view: View, namespace: Namespace, hold: Hold) -> list[str]:
    if hold.finalizer != _CLAIM_PROTECTION:
        return []
    users = [pod for pod in view.list(POD, namespace.name) if pod.spec.node_name and pod.spec.claims]
    return [f"Pod {pod.name} still names claim {listing(pod.spec.claims)}" for pod in users[:3]]
