"""A role whose rules name resources that the API serves under another name or group."""

from collections.abc import Sequence
from datetime import timedelta

from bot.playbook import Binding, Code, Finding, Role, View, commands, listing, manager_of, remedy_from
from playbooks.rbac.carry_over import StaleRole, carry_over, rules_as_text
from playbooks.rbac.grants import bindings_by, grant_of, identity, names
from playbooks.rbac.messages import qualified
from playbooks.rbac.renames import Rename, ServedNames, renames_in

RBAC_STALE_RULE = Code(
    "rbac-stale-rule",
    about="A role names a resource that the API serves under another name or group. Info until a call is denied.",
    evidence="The role's rules, held against API discovery.",
    hold=timedelta(0),
    depth=15,
)


def stale_role(view: View, role: Role) -> StaleRole | None:
    """With the bindings whose subjects do not have the new names from elsewhere."""
    renames = renames_in(view, role, ServedNames(view))
    if _is_stock(role):
        # A release keeps rules for groups that are long gone, and nothing of its own depends on them.
        renames = [rename for rename in renames if rename.certain and rename.old[0] == rename.new[0]]
    if not renames:
        return None
    bindings = [binding for binding in bindings_by(view, role.ref) if binding.subjects]
    lacking = [binding for binding in bindings if not _made_up_for(view, binding, renames)]
    return StaleRole(role, renames, lacking) if lacking or not bindings else None


def stale_finding(view: View, stale: StaleRole) -> Finding:
    role, renames = stale.role, stale.renames
    old = listing(dict.fromkeys(qualified(*rename.old) for rename in renames), 4)
    new = listing(dict.fromkeys(qualified(*rename.new) for rename in renames), 4)
    bound = [f"Bound by {listing(binding.ref for binding in stale.bindings)}"] if stale.bindings else []
    plans, no_fix = remedy_from(carry_over, view, role.ref, [stale])
    return Finding(
        code=RBAC_STALE_RULE.name,
        subject=role.ref,
        severity="info",
        title=f"Role {role.name} names the wrong resources",
        summary=f"{role.ref} grants {old}, but not {new}, which is what the API serves.",
        since=role.metadata.creation_timestamp,
        evidence=(*dict.fromkeys(map(str, renames)), *bound),
        commands=(
            commands.get(view, role.ref),
            commands.command(view, "api-resources", f"--api-group={renames[0].new[0]}"),
        ),
        advice=stale_advice(view, stale),
        plans=plans,
        no_fix=no_fix,
    )


def stale_advice(view: View, stale: StaleRole) -> str:
    role = stale.role
    manager = manager_of(view, role)
    place = f"a ClusterRole that {role.ref} aggregates" if role.aggregation_rule else str(role.ref)
    source = f", in {manager.where}" if manager else ""
    add = "Add" if all(rename.certain for rename in stale.renames) else "If that is what was meant, add"
    return f"{add} to {place}{source}: {rules_as_text(rename.new_rule for rename in stale.renames)}."


def _is_stock(role: Role) -> bool:
    meta = role.metadata
    return (
        "kubernetes.io/bootstrapping" in meta.labels
        or role.name.startswith("system:")
        or any("openshift.io/" in key for key in meta.annotations)
    )


def _made_up_for(view: View, binding: Binding, renames: Sequence[Rename]) -> bool:
    for subject in binding.subjects:
        others = [
            b for b in bindings_by(view, identity(binding, subject)) if b.namespace in ("", binding.namespace)
        ]
        rules = [rule for other in others for rule in grant_of(view, other).rules]
        if not all(any(names(rule, *rename.new) for rule in rules) for rename in renames):
            return False
    return True
