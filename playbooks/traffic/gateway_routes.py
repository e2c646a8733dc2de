"""Gateway API routes that their Gateway does not accept, or whose Gateway does not exist."""

import re
from collections.abc import Iterator

from bot.playbook import Code, Condition, Finding, Link, Need, Ref, View, commands, shorten
from playbooks.common.quoting import one_line, quote
from playbooks.traffic.objects import GATEWAY, GatewayRoute
from playbooks.traffic.signs import HOLD, start_among
from playbooks.traffic.targets import targets_of

REJECTED = Code(
    "gateway-route-rejected",
    about="An HTTPRoute or GRPCRoute is not accepted, has references that do not resolve, or names no existing Gateway.",
    evidence="Its Accepted and ResolvedRefs conditions, for each Gateway that it still names.",
    hold=HOLD,
    depth=45,
)

# Some controllers report a backend without ready pods here, which is that workload's finding.
_NO_ENDPOINTS = re.compile(r"endpoints", re.IGNORECASE)
_ADVICE = {
    "NotAllowedByListeners": "Ask the Gateway's owner to admit this namespace in the listener's allowedRoutes.",
    "NoMatchingListenerHostname": "Make the route's hostnames and the listener's hostname overlap.",
    "NoMatchingParent": "Correct the sectionName or port in parentRefs to that of a listener.",
    "RefNotPermitted": "Ask the owner of the backend's namespace for a ReferenceGrant that names that Service.",
}


def _parents(route: GatewayRoute) -> list[Ref]:
    return [ref for each in route.spec.parent_refs if (ref := each.to(GATEWAY, route.namespace))]


def _complaints(route: GatewayRoute) -> Iterator[tuple[str, Condition]]:
    """Controllers leave behind the status of a parent that is no longer named, and of an earlier spec."""
    named = {(each.namespace or route.namespace, each.name) for each in route.spec.parent_refs}
    for parent in route.status.parents:
        if (parent.parent_ref.namespace or route.namespace, parent.parent_ref.name) not in named:
            continue
        for each in parent.conditions:
            current = not 0 < each.observed_generation < route.metadata.generation
            failing = each.type in ("Accepted", "ResolvedRefs") and each.false
            if current and failing and not _NO_ENDPOINTS.search(f"{each.reason} {each.message}"):
                yield parent.parent_ref.name, each


def _has_no_such(view: View, route: GatewayRoute, gateway: Ref) -> bool:
    """A dump may leave out a Gateway that has written to the route."""
    answered = gateway in (each.parent_ref.to(GATEWAY, route.namespace) for each in route.status.parents)
    return (view.proves_missing if answered else view.missing)(GATEWAY, gateway.name, gateway.namespace)


def check(view: View, route: GatewayRoute) -> Iterator[Finding]:
    complaints = sorted(_complaints(route), key=lambda each: each[1].type)
    absent = [ref for ref in _parents(route) if _has_no_such(view, route, ref)]
    if absent and not complaints:
        why, since = f"its parent, {absent[0]}, does not exist", start_among(view, route)
        advice = (
            "Correct the name and namespace in parentRefs. Without a namespace, it means the route's own."
        )
        blames: tuple[Ref, ...] = ()
    elif complaints:
        first = complaints[0][1]
        why, since = (
            shorten(one_line(first.message), 240).rstrip(".") or first.reason,
            first.last_transition_time,
        )
        advice = _ADVICE.get(first.reason, "Mend what the message names, where the route is defined.")
        backends = [each.service for each in targets_of(route)]
        suspects = backends if first.type == "ResolvedRefs" else _parents(route)
        blames = () if first.reason in _ADVICE else tuple(suspects)
    else:
        return
    yield Finding(
        code=REJECTED.name,
        subject=route.ref,
        severity="warning",
        title=f"{route.ref.kind} {route.name} "
        + ("is refused by its Gateway" if complaints else "has no Gateway"),
        summary=f"{route.ref} is not served as written: {why}.",
        since=since,
        evidence=(
            *dict.fromkeys(f"For {name}: {quote(condition)}" for name, condition in complaints[:4]),
            *(f"{ref} does not exist" for ref in absent),
        ),
        commands=(commands.get(view, route.ref), *(commands.get(view, ref) for ref in _parents(route)[:1])),
        advice=advice,
        no_fix="What a Gateway admits is its owner's decision.",
        blames=blames,
        shares=tuple(Link(Need("gateway", ref.qualified_name), f"It names {ref} too.") for ref in absent[:1]),
    )
