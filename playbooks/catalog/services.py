"""Instances and bindings that are not ready, and whose fault that is."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import Code, Condition, Finding, Ref, View, commands
from playbooks.catalog.brokers import broker_finding, broker_of
from playbooks.catalog.objects import BINDING, INSTANCE, Binding, Broker, Instance, Reconciled
from playbooks.common.quoting import quote

INSTANCE_NOT_READY = Code(
    "catalog-instance-not-ready",
    about="A ServiceInstance fails to be provisioned, updated or removed, or its broker takes over an hour.",
    evidence="Its conditions, and the broker of its class.",
    hold=timedelta(minutes=10),
    depth=57,
)
BINDING_NOT_READY = Code(
    "catalog-binding-not-ready",
    about="A ServiceBinding fails to be bound or unbound, so its Secret may be missing.",
    evidence="Its conditions, and those of its instance.",
    hold=timedelta(minutes=10),
    depth=59,
)

_AT_WORK = ("Provisioning", "Deprovisioning", "UpdatingInstance", "Binding", "Unbinding")
_UNREACHABLE = re.compile(r"connection refused|no such host|no route to host|i/o timeout|x509: ")
_ANSWERED = re.compile(r"Status: \d{3}")
_NOT_RETRIED = (
    "It is not retried until its spec changes, so correct it. Deleting it makes the broker destroy whatever "
    "it holds for it."
)
_LONGEST_OPERATION = timedelta(hours=1)
_BLOCKED_BY_BINDINGS = "DeprovisionBlockedByExistingCredentials"
# The catalog finds these by itself, without a call to the broker.
_OWN_FAULTS = {
    "ErrorWithParameters": "Correct its parameters, or create the Secret that they come from.",
    "ReferencesNonexistentServicePlan": "Name a plan that its class has.",
    "ReferencesDeletedServicePlan": "The broker has withdrawn its plan. Choose another.",
    "ReferencesDeletedServiceClass": "The broker has withdrawn its class. Create an instance of another, "
    "and move any data before you delete this one.",
    "ReferencesNonexistentInstance": "Create the instance that it names, or delete the binding.",
    "ErrorNonbindableServiceClass": "Its service cannot be bound. Delete the binding.",
    "ErrorInjectingBindResult": "Check whether another Secret has taken the name in its spec.secretName.",
    _BLOCKED_BY_BINDINGS: "If the service and its data are meant to go, delete its bindings first. That revokes "
    "their credentials, and the broker then destroys the service.",
}


def instance_findings(view: View, instance: Instance, trouble: Condition) -> Iterator[Finding]:
    bindings = view.list(BINDING, instance.namespace) if trouble.reason == _BLOCKED_BY_BINDINGS else ()
    blocking = [each.ref for each in bindings if each.spec.instance_ref.name == instance.name]
    broker = broker_of(view, instance)
    yield from _findings(view, INSTANCE_NOT_READY, instance, trouble, broker, blocking, _busy(view, trouble))


def binding_findings(view: View, binding: Binding, trouble: Condition) -> Iterator[Finding]:
    instance = view.get(INSTANCE, binding.spec.instance_ref.name, binding.namespace)
    busy, causes = _busy(view, trouble), []
    if instance and instance.trouble and not binding.deleting and trouble.reason not in _OWN_FAULTS:
        busy, causes = _busy(view, instance.trouble), [instance.ref]
    broker = broker_of(view, instance) if instance else None
    yield from _findings(view, BINDING_NOT_READY, binding, trouble, broker, causes, busy)


def _busy(view: View, trouble: Condition) -> bool:
    at_work = trouble.reason in _AT_WORK or trouble.reason.endswith(("InFlight", "Successfully"))
    return at_work and not view.older_than(trouble.last_transition_time, _LONGEST_OPERATION)


def _call_is_lost(ready: Condition) -> bool:
    """A network error beside an HTTP status is in the broker's own answer."""
    called = "Call" in ready.reason or "Polling" in ready.reason
    return called and bool(_UNREACHABLE.search(ready.message)) and not _ANSWERED.search(ready.message)


def _findings(
    view: View,
    code: Code,
    obj: Reconciled,
    trouble: Condition,
    broker: Ref | None,
    causes: list[Ref],
    busy: bool,
) -> Iterator[Finding]:
    ready, final = obj.status.condition("Ready"), trouble.type == "Failed"
    # A final refusal is an answer, so the broker was up when it gave it.
    refused = final and not _call_is_lost(ready) and "Timeout" not in trouble.reason
    if broker and trouble.reason not in _OWN_FAULTS and not refused:
        causes = [*causes, broker]
        found = view.resolve(broker)
        # A broker's status is renewed only when its catalog is fetched again.
        if isinstance(found, Broker) and not found.trouble and not final and _call_is_lost(ready):
            yield broker_finding(view, found, ready, witness=obj.ref)
    state = "is in progress" if busy else "cannot be removed" if obj.deleting else "is not ready"
    general = _NOT_RETRIED if final else "Read the broker's log."
    yield Finding(
        code=code.name,
        subject=obj.ref,
        severity="info" if busy else "warning",
        title=f"{obj.resource.kind} {obj.name} {state}",
        summary=f"{obj.ref} {state} ({trouble.reason or 'no reason given'}).",
        since=trouble.last_transition_time,
        evidence=(
            *dict.fromkeys(quote(each) for each in (trouble, ready) if each.status),
            *([f"It belongs to {broker}"] if broker else []),
        ),
        commands=(commands.describe(view, obj.ref),),
        advice="Wait for the broker." if busy else _OWN_FAULTS.get(trouble.reason, general),
        no_fix="Recreating it, or removing its finalizer, could destroy or orphan what the broker holds for it.",
        blames=tuple(causes),
    )
