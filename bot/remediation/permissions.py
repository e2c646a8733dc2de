"""The RBAC rules that follow from what playbooks and fixes declare."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from bot.diagnosis.interface import Fix, Playbook, Write
from bot.diagnosis.library import Library, declared_kinds, queried_kinds
from bot.model.kinds import POD
from bot.model.plans import Plan
from bot.model.refs import Resource

Right = tuple[str, str, str, bool]  # group, resource, verb, namespaced

LOGS: Right = ("", "pods/log", "get", True)
_CHECK_RIGHTS: dict[str, Right] = {
    "logs": LOGS,
    "access-review": ("authorization.k8s.io", "subjectaccessreviews", "create", False),
}
# Each write, what precedes it, and what undoes it.
_VERBS = {
    "patch": ("get", "patch"),
    "delete": ("get", "delete", "create", "patch"),  # what Undo creates is handed back to its managers
    "create": ("get", "create", "delete"),
}


def read_rights(playbook: Playbook) -> set[Right]:
    watched = {
        r for kind in declared_kinds(playbook).values() for r in _on(kind.resource, "get", "list", "watch")
    }
    queried = {right for kind in queried_kinds(playbook).values() for right in _on(kind.resource, "list")}
    return watched | queried | {_CHECK_RIGHTS[check] for check in playbook.checks if check in _CHECK_RIGHTS}


def all_read_rights(library: Library) -> set[Right]:
    watched = {
        right for kind in library.kinds.values() for right in _on(kind.resource, "get", "list", "watch")
    }
    return watched.union(*map(read_rights, library.playbooks.values()))


def fix_rights(fix: Fix) -> set[Right]:
    """Without a namespace's content, whose groups only the person installing the bot can name."""
    listed = {right for kind in fix.queries for right in _on(kind.resource, "list")}
    return listed | {right for write in fix.writes for right in _write_rights(write)}


def content_verbs(fix: Fix) -> list[str]:
    verbs = {write.verb for write in fix.writes if isinstance(write.kind, str)}
    return sorted({"get", "list", *verbs}) if verbs else []


def as_rules(rights: Iterable[Right]) -> list[dict[str, list[str]]]:
    verbs: dict[tuple[str, str], set[str]] = {}
    for group, resource, verb, _ in rights:
        verbs.setdefault((group, resource), set()).add(verb)
    resources: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (group, resource), allowed in sorted(verbs.items()):
        resources.setdefault((group, tuple(sorted(allowed))), []).append(resource)
    return [
        {"apiGroups": [group], "resources": names, "verbs": list(allowed)}
        for (group, allowed), names in resources.items()
    ]


def cluster_scoped(rights: Iterable[Right]) -> list[str]:
    """As `plural.group`. No Role can grant them."""
    return sorted(
        {f"{plural}.{group}".rstrip(".") for group, plural, _, namespaced in rights if not namespaced}
    )


def describe(rights: Iterable[Right]) -> list[str]:
    lines = []
    for rule in as_rules(rights):
        suffix = f".{rule['apiGroups'][0]}" if rule["apiGroups"][0] else ""
        lines.append(f"{', '.join(rule['verbs'])}: {', '.join(name + suffix for name in rule['resources'])}")
    return lines


def chart_values_for(plan: Plan, *, clears_content: bool) -> str:
    """The values to merge into the release for this plan to pass."""
    rbac: dict[str, Any] = {}
    inside = [step for step in plan.steps if step.target.namespace]
    if clears_content and inside:
        rbac["clearGroups"] = sorted({step.resource.group for step in inside} - {""})
        rbac["clearCoreResources"] = sorted(
            {step.resource.plural for step in inside if not step.resource.group}
        )
    elif inside:
        rbac["fixNamespaces"] = {plan.fix: sorted({step.target.namespace for step in inside})}
    if granted := [rule for step in plan.steps if step.body for rule in step.body.get("rules", ())]:
        rbac["grantableRules"] = granted
    rbac = {key: value for key, value in rbac.items() if value}
    return json.dumps({"config": {"fixes": [plan.fix]}, **({"rbac": rbac} if rbac else {})})


def _write_rights(write: Write) -> Iterator[Right]:
    if isinstance(write.kind, str):
        return
    if write.verb == "evict":
        yield from (("", "pods/eviction", "create", True), *_on(POD.resource, "get", "list"))
    elif write.verb == "finalize":
        yield ("", "namespaces/finalize", "update", False)
    else:
        yield from _on(
            write.kind.resource,
            *(v for v in _VERBS[write.verb] if write.undoable or v in ("get", write.verb)),
        )


def _on(resource: Resource, *verbs: str) -> list[Right]:
    return [(resource.group, resource.plural, verb, resource.namespaced) for verb in verbs]
