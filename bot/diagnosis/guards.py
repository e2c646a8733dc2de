"""The limits on plans that no playbook can lift. The engine applies them, and the executor does again."""

from msgspec.structs import replace

from bot.diagnosis.consequences.judging import with_consequences
from bot.diagnosis.interface import Fix, View, Write
from bot.diagnosis.lasting import with_managers_heeded, without_caveats
from bot.diagnosis.leftovers import with_restorer_heeded
from bot.diagnosis.refusal import Refusal, WouldBeReverted
from bot.model.findings import Finding
from bot.model.kinds import CLUSTER_VERSION, NAMESPACE
from bot.model.links import Link
from bot.model.managers import WithheldPlan
from bot.model.masking import mask
from bot.model.plans import Plan, Step
from bot.model.refs import Ref

_NEVER_DELETED = {"CustomResourceDefinition.apiextensions.k8s.io", "Node", "Namespace"}
_NEVER_DURING_UPGRADE = ("etcd", "machine-config")
_RBAC = "rbac.authorization.k8s.io"
_UNGRANTABLE_VERBS = {"*", "escalate", "bind", "impersonate"}
_UNGRANTABLE = {"secrets", "pods/exec", "pods/attach", "nodes/proxy", "serviceaccounts/token"}


def violation(plan: Plan, fix: Fix) -> str | None:
    """Why the plan may never run, if it may not."""
    if not plan.steps:
        return "the plan has no steps"
    for step in plan.steps:
        if not any(_permits(write, step, plan) for write in fix.writes):
            return f"{fix.id} does not declare this write: {step}"
        if step.verb == "delete" and step.target.kind_id in _NEVER_DELETED:
            return f"a {step.target.kind} is never deleted"
        if step.target.kind_id == "Secret" and not _is_content(step, plan):
            return "Secrets are never written"
        if _removes_finalizer(step) and (plan.risk != "high" or not step.irreversible):
            return "removing a finalizer is always high risk and cannot be undone"
        if step.target.group == _RBAC and not _is_content(step, plan) and (why := _bad_grant(step, plan)):
            return why
    return None


def guarded(finding: Finding, view: View, fixes: dict[str, Fix]) -> Finding:
    """The finding with credentials masked, and without the plans that must not be offered now."""
    kept, withheld, reason = [], [], ""
    for plan in finding.plans:
        if plan.owed and view.can_check_now:
            plan = replace(plan, owed=())  # they are made before a button is offered
        if unseen := view.tuning.reach.not_ruled_out(finding.subject.namespace):
            plan = replace(plan, notes=(*plan.notes, *unseen))
        try:
            kept.append(_judged(plan, fixes[plan.fix], finding.subject, view))
        except Refusal as refusal:
            # The best plan comes first, and the others mostly fall for the same reason.
            reason = reason or refusal.sentence(plan)
            if isinstance(refusal, WouldBeReverted):
                withheld.append(
                    WithheldPlan(_masked_plan(plan), refusal.manager, mask(refusal.sentence(plan)))
                )
    no_fix = f"{finding.no_fix} {reason}".strip()
    return _masked(
        replace(finding, plans=tuple(kept), withheld=tuple(withheld), no_fix=no_fix, refused=bool(reason))
    )


def guarded_plan(plan: Plan, fix: Fix, subject: Ref, view: View) -> Plan:
    """The same for a plan that no finding carries. Raises `Refusal`."""
    return _masked_plan(_judged(plan, fix, subject, view))


def guarded_for_source(plan: Plan, fix: Fix, subject: Ref, view: View) -> Plan:
    """The same for a plan that is made at its manager's source, where it lasts. Raises `Refusal`."""
    plan = _permitted(without_caveats(plan, fix, view), fix, subject, view)
    return _masked_plan(with_consequences(plan, view))


def _judged(plan: Plan, fix: Fix, subject: Ref, view: View) -> Plan:
    return with_consequences(with_managers_heeded(_permitted(plan, fix, subject, view), fix, view), view)


def _permitted(plan: Plan, fix: Fix, subject: Ref, view: View) -> Plan:
    if why := violation(plan, fix) or view.tuning.reach.objection_to(plan):
        raise Refusal(why)
    plan = with_restorer_heeded(plan, fix, view)
    if why := upgrade_freeze(plan, subject, view):
        raise Refusal(why)
    return plan


def _masked(finding: Finding) -> Finding:
    return replace(
        finding,
        title=mask(finding.title),
        summary=mask(finding.summary),
        advice=mask(finding.advice),
        no_fix=mask(finding.no_fix),
        evidence=tuple(map(mask, finding.evidence)),
        plans=tuple(map(_masked_plan, finding.plans)),
        lacks=_masked_links(finding.lacks),
        denies=_masked_links(finding.denies),
        shares=_masked_links(finding.shares),
        excerpts=tuple(
            replace(excerpt, lines=tuple(mask("\n".join(excerpt.lines)).split("\n")))
            for excerpt in finding.excerpts
            if excerpt.lines
        ),
    )


def _masked_plan(plan: Plan) -> Plan:
    return replace(
        plan,
        title=mask(plan.title),
        notes=tuple(map(mask, plan.notes)),
        losses=tuple(map(mask, plan.losses)),
        if_ineffective=mask(plan.if_ineffective),
    )


def _masked_links(links: tuple[Link, ...]) -> tuple[Link, ...]:
    return tuple(replace(link, reason=mask(link.reason)) for link in links)


def upgrade_freeze(plan: Plan, subject: Ref, view: View) -> str | None:
    touched = [subject, plan.target, *(step.target for step in plan.steps)]
    own = [
        ref
        for ref in touched
        if ref.home.startswith("openshift-")
        or ref.group == "config.openshift.io"
        or (not ref.namespace and "openshift" in ref.name)
    ]
    if not own:
        return None
    version = view.get(CLUSTER_VERSION, "version")
    if view.fails_to_see(CLUSTER_VERSION):
        return "the bot cannot see whether OpenShift is upgrading"
    if version is None or version.update_in_progress is None:
        return None
    delicate = any(name in ref.name or name in ref.namespace for ref in own for name in _NEVER_DURING_UPGRADE)
    only_restarts = all(step.verb == "evict" for step in plan.steps)
    if plan.during_upgrade and plan.risk == "high" and only_restarts and not delicate:
        return None
    return "OpenShift's own components are left alone during an upgrade or install"


def _is_content(step: Step, plan: Plan) -> bool:
    inside = plan.target.kind_id == NAMESPACE.id and step.target.namespace == plan.target.name
    return inside and (step.verb == "delete" or _removes_finalizer(step))


def _permits(write: Write, step: Step, plan: Plan) -> bool:
    if write.verb != step.verb:
        return False
    if not (_is_content(step, plan) if isinstance(write.kind, str) else write.kind.id == step.target.kind_id):
        return False
    return all(any(_within(change.path, allowed) for allowed in write.paths) for change in step.changes)


def _within(path: str, allowed: str) -> bool:
    segments, pattern = path.split("/"), allowed.split("/")
    return len(segments) >= len(pattern) and all(
        want in ("*", have) for want, have in zip(pattern, segments, strict=False)
    )


def _removes_finalizer(step: Step) -> bool:
    return any(
        _within(change.path, "/metadata/finalizers") or change.path == "/metadata" for change in step.changes
    )


def _bad_grant(step: Step, plan: Plan) -> str | None:
    if step.verb != "create" or step.body is None:
        return "existing roles and bindings are never changed"
    if "aggregationRule" in step.body:
        return "an aggregating role is never created"
    if role := step.body.get("roleRef"):
        created = {(s.target.kind, s.target.name) for s in plan.steps if s.verb == "create"}
        if (role.get("kind"), role.get("name")) not in created:
            return "only a role that the same plan creates is ever bound"
    for rule in step.body.get("rules", ()):
        groups, resources = set(rule.get("apiGroups", ())), set(rule.get("resources", ()))
        if (
            rule.get("nonResourceURLs")
            or groups & {"*", _RBAC, "authorization.openshift.io"}
            or set(rule.get("verbs", ())) & _UNGRANTABLE_VERBS
            or any("*" in resource or resource in _UNGRANTABLE for resource in resources)
        ):
            return "wildcards, Secrets, RBAC objects, exec and escalation are never granted"
    return None
