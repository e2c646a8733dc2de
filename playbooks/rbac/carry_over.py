"""Grants an existing rule again under its resource's new name: the same subjects, verbs and scope."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bot.playbook import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    ROLE,
    ROLE_BINDING,
    Binding,
    Fix,
    NoFix,
    Plan,
    PolicyRule,
    Ref,
    Role,
    Step,
    View,
    Write,
    count,
    create,
    listing,
    manager_of,
)
from playbooks.rbac.grants import RBAC_KINDS
from playbooks.rbac.renames import Rename

CARRY_OVER_RULE = Fix(
    "carry-over-rule",
    about=(
        "Creates a role with an existing rule's verbs on the resource's new name, and binds it as the old role "
        "is bound. The API server lets the bot grant only rights that it holds itself."
    ),
    writes=tuple(Write("create", kind) for kind in RBAC_KINDS),
)
MOST_STEPS = 50
NO_WILDCARDS = "The old rule allows every verb, and the bot never grants wildcards."
_RBAC = "rbac.authorization.k8s.io"


@dataclass(frozen=True)
class StaleRole:
    role: Role
    renames: Sequence[Rename]
    bindings: Sequence[Binding]

    @property
    def certain_rules(self) -> list[PolicyRule]:
        """A wildcard is never granted, and must not cost the role's other rules their fix."""
        return [each.new_rule for each in self.renames if each.certain and "*" not in each.rule.verbs]


def rules_as_data(rules: Iterable[PolicyRule]) -> list[dict[str, Any]]:
    """Rules that differ only in their resources become one."""
    merged: dict[tuple[tuple[str, ...], ...], set[str]] = {}
    for rule in rules:
        key = (rule.api_groups, rule.verbs, rule.resource_names, rule.non_resource_urls)
        merged.setdefault(key, set()).update(rule.resources)
    fields = ("apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs")
    rows = (
        (groups, sorted(found), only, urls, verbs) for (groups, verbs, only, urls), found in merged.items()
    )
    return [{field: list(value) for field, value in zip(fields, row, strict=True) if value} for row in rows]


def rules_as_text(rules: Iterable[PolicyRule]) -> str:
    return ", ".join(json.dumps(rule) for rule in rules_as_data(rules))


def carry_over(view: View, target: Ref, stale: Sequence[StaleRole], *notes: str) -> Plan:
    usable = [each for each in stale if each.certain_rules and each.bindings]
    steps = tuple(step for each in usable for step in _steps(each))
    if not 0 < len(steps) <= MOST_STEPS:
        raise NoFix(_why_no_plan(stale))
    resources = sorted({rule.resources[0] for each in usable for rule in each.certain_rules})
    subjects = sorted({f"{s.kind} {s.name}" for each in usable for b in each.bindings for s in b.subjects})
    return Plan(
        CARRY_OVER_RULE.id,
        f"Grant the old verbs on {listing(resources, 3)}",
        target,
        steps,
        risk="high",
        losses=(f"Gives {listing(subjects, 2)} access to {listing(resources, 3)}.",),
        notes=(*notes, *(_lasting_cure(view, each.role) for each in usable)),
        if_ineffective="Read the newest denials in the log. They may name rights that the old role never had.",
        owed=("API discovery", "a dry run, which proves that the bot holds these rights"),
    )


def _why_no_plan(stale: Sequence[StaleRole]) -> str:
    if not any(each.certain_rules for each in stale):
        if any(rename.certain for each in stale for rename in each.renames):
            return NO_WILDCARDS
        return "This looks like a slip and not a rename, so only the role's author knows what was meant."
    if (bindings := sum(len(each.bindings) for each in stale)) >= MOST_STEPS:
        return f"Copying {count(bindings, 'binding')} is worse than correcting the role."
    return "No binding of this role is in sight, so there is nobody to grant anything to."


def _lasting_cure(view: View, role: Role) -> str:
    manager = manager_of(view, role)
    where = f" in {manager.where}" if manager else ""
    return f"{role.ref} is left as it is. Correct it{where}, then delete the new role and its bindings."


def _steps(stale: StaleRole) -> list[Step]:
    role, rules = stale.role, rules_as_data(stale.certain_rules)
    # Another rename of the same role, or the same for other bindings, needs names of its own.
    content = json.dumps([role.ref.slashed, rules, [binding.ref.slashed for binding in stale.bindings]])
    suffix = f"-carried-over-{hashlib.sha256(content.encode()).hexdigest()[:6]}"
    kind = ROLE if role.namespace else CLUSTER_ROLE
    metadata = _metadata(role.ref, suffix)
    steps = [create(kind.resource, {"metadata": metadata, "rules": rules})]
    for binding in stale.bindings:
        body = {
            "metadata": _metadata(binding.ref, suffix),
            "roleRef": {"apiGroup": _RBAC, "kind": kind.resource.kind, "name": metadata["name"]},
            "subjects": [
                {"kind": s.kind, "name": s.name, "namespace": s.namespace or binding.namespace}
                if s.kind == "ServiceAccount"
                else {"apiGroup": _RBAC, "kind": s.kind, "name": s.name}
                for s in binding.subjects
            ],
        }
        resource = (ROLE_BINDING if binding.namespace else CLUSTER_ROLE_BINDING).resource
        steps.append(create(resource, body, unblocked_earlier=True))
    return steps


def _metadata(source: Ref, suffix: str) -> dict[str, Any]:
    return {
        "name": source.name[:200] + suffix,
        **({"namespace": source.namespace} if source.namespace else {}),
        "labels": {"app.kubernetes.io/managed-by": "svcat-bot"},
        "annotations": {"svcat-bot/carried-over-from": source.slashed},
    }
