"""Reports a custom resource whose status, or whose warnings, have long said that it is failing."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from bot.playbook import (
    EVENT,
    Code,
    CustomKinds,
    Event,
    Finding,
    Link,
    Need,
    Playbook,
    Ref,
    Trigger,
    View,
    earliest,
    is_custom_group,
    matches_any,
)
from playbooks.addons.custom.operators import blocking_policy
from playbooks.addons.custom.parts import (
    AUTOSCALER,
    PART_KINDS,
    autoscalers_of,
    parts_of,
    secrets_of,
    services_of,
)
from playbooks.addons.custom.resource import CustomResource
from playbooks.addons.custom.words import ERROR, spaced
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, finding
from playbooks.addons.suspects import same_address, same_error
from playbooks.addons.warnings import quoted, recent_warnings
from playbooks.common.obstacles import LACKED_KINDS

CUSTOM_RESOURCE_FAILING = Code(
    "custom-resource-failing",
    about="A custom resource that no other playbook watches has long said that it is failing.",
    evidence="Its conditions, its phase, state, health and error fields, and its warnings.",
    hold=timedelta(minutes=15),
    depth=86,
)

# Other playbooks speak for these, or their objects only mirror another's state.
_OTHER_GROUPS = (
    "*.openshift.io", "*operators.coreos.com", "olm.operatorframework.io", "servicecatalog.k8s.io",
    "gateway.networking.*", "*.internal.knative.dev", "*metrics.k8s.io",
)  # fmt: skip
# Records, of which there are many, and whose failures are about something else.
_RECORDS = (
    "*reports", "*results", "*events", "*runs", "*requests", "*podstatuses", "workflows", "ciliumendpoints",
    "ciliumidentities",
)  # fmt: skip
_ADVICE = (
    "Start from the message, then read the log of its operator. The bot knows nothing more of this kind."
)
_REPEATS = 3
_OFTEN = timedelta(minutes=5)
_STILL_WARNING = timedelta(minutes=20)


def _wanted(group: str, plural: str) -> bool:
    return not matches_any(group, _OTHER_GROUPS) and not matches_any(plural, _RECORDS)


def _select(event: Event) -> Ref | None:
    about = event.involved_object
    group = about.api_version.rpartition("/")[0]
    if event.times >= _REPEATS and is_custom_group(group) and _tells_of_error(event):
        return Ref(about.kind, about.namespace, about.name, group)
    return None


def _tells_of_error(event: Event) -> bool:
    return bool(ERROR.search(spaced(event.reason)) or ERROR.search(event.message))


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    if not (kind := view.custom_kind(ref.kind_id)):
        return
    obj = view.get(kind, ref.name, ref.namespace)
    if obj is None:
        # The cache holds only those whose status fails, so the object is read once its warnings have lasted.
        stand_in = CustomResource(served_as=kind.resource)
        stand_in.metadata.name, stand_in.metadata.namespace = ref.name, ref.namespace
        if not _lasting(view, recent_warnings(view, stand_in)):
            return
        obj = view.peek(kind, ref.name, ref.namespace)
    if isinstance(obj, CustomResource) and (trouble := _trouble(view, obj)):
        yield finding(view, CUSTOM_RESOURCE_FAILING, obj, trouble)


def _lasting(view: View, warnings: Sequence[Event]) -> list[Event]:
    hold = view.tuning.overridden(CUSTOM_RESOURCE_FAILING.hold)
    return [
        each
        for each in warnings
        if each.times >= _REPEATS
        and _tells_of_error(each)
        and (each.first_seen and each.last_seen and each.last_seen - each.first_seen >= hold)
        and view.within(each.last_seen, _STILL_WARNING)
    ]


def _is_unbroken(view: View, warning: Event) -> bool:
    """It takes this much to outweigh a status that says all is well."""
    first, last = warning.first_seen, warning.last_seen
    often = first is not None and last is not None and (last - first) / warning.times <= _OFTEN
    return often and warning.times >= 10 and view.within(last, 2 * _OFTEN)


def _trouble(view: View, obj: CustomResource) -> Trouble | None:
    verdict, warnings = obj.verdict, recent_warnings(view, obj)
    signs, lasting = verdict.signs, _lasting(view, warnings)
    if verdict.well:
        lasting = [each for each in lasting if _is_unbroken(view, each)]
    if not signs and (verdict.at_rest or not lasting):
        return None
    errors = [each.message for each in warnings if _tells_of_error(each)]
    worded = [each.message for each in signs if each.names_error and each.message != each.line]
    message = (worded or errors or [each.message for each in signs])[0]
    since = earliest((*(each.since for each in signs), *(each.first_seen for each in lasting)))
    kind = view.custom_kind(obj.ref.kind_id)
    # A dump that holds only samples of a kind does not tell whether this one matters.
    sample = kind is not None and not view.can_look_again and not view.sees(kind, obj.namespace)
    evidence = [*(each.line for each in signs), *quoted((*lasting, *warnings))]
    blames, advice = list(parts_of(view, obj)), _ADVICE
    if same_address(message, obj) and (blocked := blocking_policy(view, obj.ref.group, message[:4000])):
        policy, operator = blocked
        evidence.append(
            f"{policy} does not allow that call from {operator}, which by its name is the operator"
        )
        advice = f"If the operator is meant to make that call, add a rule for just that to {policy}."
        blames.append(policy)
    return Trouble(
        state="is failing",
        message=message,
        severity="info" if sample else "warning",
        since=since or _if_new(view, obj),
        evidence=evidence,
        advice=advice,
        blames=blames,
        denies=(*secrets_of(obj), *services_of(obj), *autoscalers_of(view, obj)),
        shares=tuple(_shared(view, obj, message if worded or errors else "")),
    )


def _if_new(view: View, obj: CustomResource) -> datetime | None:
    """A phase has no time, but it is no older than its object."""
    created = obj.metadata.creation_timestamp
    return None if view.held(created, CUSTOM_RESOURCE_FAILING.hold) else created


def _shared(view: View, obj: CustomResource, error: str) -> Iterator[Link]:
    for owner in (each.ref(obj.namespace) for each in obj.metadata.owner_references):
        kind = view.custom_kind(owner.kind_id)
        if kind and view.get(kind, owner.name, owner.namespace if kind.resource.namespaced else ""):
            yield Link(Need("part-of", owner.slashed), f"It is another failing part of {owner}.")
    # A few words, such as "reconcile failed", are the same whatever the cause.
    if len(error.split()) > 4:
        yield same_error(".".join(obj.ref.group.split(".")[-2:]), error, obj)


PLAYBOOK = Playbook(
    "custom-resources",
    (CUSTOM_RESOURCE_FAILING,),
    (Trigger(EVENT, _select),),
    _diagnose,
    reads=(AUTOSCALER, *PART_KINDS, *REPORTING_KINDS, *LACKED_KINDS),
    custom=CustomKinds(CustomResource, keep=lambda obj: bool(obj.verdict.signs), wanted=_wanted),
)
