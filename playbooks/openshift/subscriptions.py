"""A Subscription that OLM cannot resolve, unpack or install."""

import re
from collections.abc import Iterator

from bot.playbook import (
    Code,
    Condition,
    Finding,
    Link,
    Need,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    earliest,
)
from playbooks.common.olm import CATALOG_SOURCE, HOLD, SERVICE_VERSION, SUBSCRIPTION, Subscription, hold_in
from playbooks.common.quoting import quote

SUBSCRIPTION_FAILED = Code(
    "olm-subscription-failed",
    about="OLM cannot resolve, unpack or install what a Subscription asks for. Awaiting approval is healthy.",
    evidence="Its failure conditions, and the catalogs and subscriptions that they name.",
    hold=HOLD,
    depth=58,
)

_FAILURES = {
    "ResolutionFailed": "no set of operators satisfies its namespace's subscriptions",
    "BundleUnpackFailed": "its bundle cannot be unpacked",
    "InstallPlanFailed": "its InstallPlan failed",
}
_ADVICE = {
    r"failed to populate resolver cache|error using catalog": (
        "Mend the catalog that it names. Remove it only if no subscription uses it."
    ),
    r"not referenced by a subscription": (
        "The ClusterServiceVersion that it names is left from an earlier install. Deleting it stops that operator "
        "until OLM installs it again. Keep its CRDs: deleting one deletes all its objects."
    ),
    r"no operators found": "Compare the package, channel and source with what the catalog offers.",
    r"DeadlineExceeded|BundleUnpackFailed": (
        "Check that the bundle's image can be pulled, then delete the failed unpack Job and its ConfigMap."
    ),
    r"(?i)operator ?group": "The namespace needs exactly one OperatorGroup.",
}
_NAMED_CATALOG = re.compile(r"(?:from source|using catalog(?:source)?) ([a-z0-9./-]+)")
_NAMED_SUBSCRIPTION = re.compile(r"subscription ([a-z0-9.-]*[a-z0-9])")


def _failures(subscription: Subscription) -> list[Condition]:
    found = (subscription.status.condition(name) for name in _FAILURES)
    return [] if subscription.deleting else [each for each in found if each.true]


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    subscription = view.get(SUBSCRIPTION, ref.name, ref.namespace)
    if subscription is None or not (failures := _failures(subscription)):
        return
    spec, current = subscription.spec, subscription.status.current_csv
    catalog = CATALOG_SOURCE.ref(spec.source, spec.source_namespace)
    evidence = [quote(each) for each in failures]
    text = "\n".join(evidence)
    evidence.append(f"It asks for {spec.name}, channel {spec.channel or '(default)'}, from {catalog}")
    if view.proves_missing(CATALOG_SOURCE, catalog.name, catalog.namespace):
        evidence.append(f"{catalog} does not exist")
    yield Finding(
        code=SUBSCRIPTION_FAILED.name,
        subject=ref,
        severity="warning",
        title=f"Operator {spec.name or ref.name} cannot be installed or updated",
        summary=f"{ref} is stuck: {_FAILURES[failures[0].type]}.",
        # ResolutionFailed carries no time. A dump can at least tell that a subscription is new.
        since=earliest(each.last_transition_time for each in failures)
        or (None if view.can_look_again else subscription.metadata.creation_timestamp),
        evidence=tuple(evidence),
        commands=(commands.get(view, ref), commands.command(view, "get", "ip,csv", namespace=ref.namespace)),
        advice=next(
            (advice for pattern, advice in _ADVICE.items() if re.search(pattern, text)),
            "Mend what the message names. A failed InstallPlan is not retried, so then subscribe again, with "
            "startingCSV and manual approval so that no version is skipped. Keep the operator's CRDs.",
        ),
        no_fix="Reinstalling an operator can skip its migrations or change its version, so its owner decides.",
        blames=(
            *_named_catalogs(text),
            *([catalog] if "no operators found" in text else []),
            *(
                [SERVICE_VERSION.ref(current, ref.namespace)]
                if failures[-1].type == "InstallPlanFailed"
                else []
            ),
        ),
        shares=_same_resolution(view, subscription),
        hold=hold_in(view),
    )


def _named_catalogs(text: str) -> Iterator[Ref]:
    for found in _NAMED_CATALOG.findall(text):
        one, _, other = found.partition("/")
        # Releases differ in whether the name or the namespace comes first.
        yield from (CATALOG_SOURCE.ref(one, other), CATALOG_SOURCE.ref(other, one))


def _same_resolution(view: View, subscription: Subscription) -> tuple[Link, ...]:
    """A namespace is resolved as a whole, so one bad subscription marks them all. The message names it."""
    if not subscription.status.condition("ResolutionFailed").true:
        return ()
    failures = (
        s.status.condition("ResolutionFailed") for s in view.list(SUBSCRIPTION, subscription.namespace)
    )
    named = {name for each in failures if each.true for name in _NAMED_SUBSCRIPTION.findall(each.message)}
    need = Need("olm-resolution", subscription.namespace)
    return (Link(need, "OLM resolves a namespace as a whole.", rank=0 if subscription.name in named else 1),)


PLAYBOOK = Playbook(
    "olm-subscriptions",
    (SUBSCRIPTION_FAILED,),
    (Trigger(SUBSCRIPTION, lambda each: each.ref if _failures(each) else None),),
    _diagnose,
    reads=(CATALOG_SOURCE,),
)
