"""Argo CD: applications that cannot be compared or synced, or are degraded. Drift alone is no fault."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import ARGO_APPLICATION, Application, Code, Finding, Playbook, Ref, Trigger, View, listing
from playbooks.addons.controllers import ARGO_CONTROLLER, ARGO_REDIS, ARGO_REPO_SERVER, controller_down
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, advice_for, finding
from playbooks.addons.suspects import same_error
from playbooks.common.quoting import one_line

APPLICATION_FAILING = Code(
    "argo-application-failing",
    about="Argo CD cannot compare or sync an application, or finds it degraded.",
    evidence="The Application's error conditions, its last operation, and the health of its resources.",
    hold=timedelta(minutes=10),
    depth=80,
)

_LONGEST_SYNC = timedelta(hours=1)
_MOST_BLAMED = 50
_NO_HEALTH = (
    "ConfigMap",
    "Secret",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
)
_HELPERS = {r":8081|repo-server": ARGO_REPO_SERVER, r":6379|redis": ARGO_REDIS}
_ADVICE = {
    r"authentication|permission denied|repository not found|ssh: ": "Check the repository's URL and its credentials "
    "in Argo CD.",
    r"unable to resolve|path does not exist": "Compare the application's revision and path with the repository.",
    r"immutable": "A field that cannot be changed differs in Git. Put it back there, or plan a replacement: a forced "
    "sync deletes the object first.",
    r"not permitted|project": "Compare the application with what its AppProject allows.",
    r"dial tcp|deadline|timeout": "Check the address in the message, and the network path from Argo CD to it.",
}
_OTHERWISE = "Correct what the message names, in Git: a change in the cluster does not last."


def _select(app: Application) -> Ref | None:
    status = app.status
    unwell = status.health.status == "Degraded" or status.operation_state.phase in (
        "Failed",
        "Error",
        "Running",
    )
    return app.ref if unwell or any(each.type.endswith("Error") for each in status.conditions) else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    app = view.get(ARGO_APPLICATION, ref.name, ref.namespace)
    if (
        app is None
        or app.deleting
        or app.metadata.annotations.get("argocd.argoproj.io/skip-reconcile") == "true"
    ):
        return
    if trouble := _not_compared(view, app) or _not_synced(view, app) or _degraded(app):
        yield finding(view, APPLICATION_FAILING, app, trouble, ARGO_CONTROLLER)


def _not_compared(view: View, app: Application) -> Trouble | None:
    errors = [
        each for each in app.status.conditions if each.type.endswith("Error") and each.type != "SyncError"
    ]
    if not errors:
        return None
    message = errors[0].message
    helpers = (controller_down(view, names) for sign, names in _HELPERS.items() if re.search(sign, message))
    return Trouble(
        state="cannot be compared with its source",
        message=message,
        consequence="Nothing new is deployed, and what runs keeps running.",
        since=errors[0].last_transition_time,
        restamped=True,  # with each new wording, and an error may hold a port or a temporary path
        evidence=(*(f"{each.type}: {one_line(each.message)}" for each in errors[:3]), _states(app)),
        advice=advice_for(message, _ADVICE, _OTHERWISE),
        blames=[down.workload.ref for down in helpers if down],
        shares=(same_error("Argo CD", message, app),),
    )


def _not_synced(view: View, app: Application) -> Trouble | None:
    status, operation = app.status, app.status.operation_state
    refusal = status.condition("SyncError")
    # The last operation stays on record after the cluster has come to match Git in another way.
    failed = operation.phase in ("Failed", "Error") and (status.sync.status, status.health.status) != (
        "Synced",
        "Healthy",
    )
    failed &= "Operation terminated" not in operation.message
    running = operation.phase == "Running"
    retrying = running and operation.retry_count > 0
    if not (
        failed or retrying or refusal.message or (running and view.held(operation.started_at, _LONGEST_SYNC))
    ):
        return None
    results = operation.sync_result.resources if operation.sync_result else ()
    bad = [each for each in results if each.status == "SyncFailed" or each.hook_phase in ("Failed", "Error")]
    awaited = [each for each in results if running and each.hook_phase == "Running"]
    own = operation.message if failed or running else refusal.message
    message = next((each.message for each in bad if each.message), own)
    lines = (f"{each.kind} {each.name}: {one_line(each.message)}" for each in bad[:3])
    named = [Ref(each.kind, each.namespace, each.name, each.group) for each in (*bad, *awaited)]
    return Trouble(
        state="does not finish its sync" if running and not retrying else "fails to sync",
        message=message,
        since=(operation.started_at if running else operation.finished_at)
        if failed or running
        else refusal.last_transition_time,
        restamped=True,
        evidence=(*lines, one_line(own), _states(app)),
        advice=advice_for(message, _ADVICE, _OTHERWISE),
        blames=[*named, *_unhealthy(app)] if app.is_local else (),
        shares=(same_error("Argo CD", message, app),) if re.search("webhook|dial tcp", message) else (),
    )


def _degraded(app: Application) -> Trouble | None:
    status = app.status
    if status.health.status != "Degraded":
        return None
    said = [
        f"{each.kind} {each.name}: {one_line(each.health.message) or each.health.status}"
        for each in status.resources
        if each.health and each.health.status == "Degraded"
    ]
    return Trouble(
        state="is degraded",
        message=listing(said, 2) or status.health.message,
        since=status.health.last_transition_time,
        evidence=(*said[:4], _states(app)),
        advice="Look at the degraded resources. Syncing again does not mend them.",
        blames=_unhealthy(app) if app.is_local else (),
    )


def _unhealthy(app: Application) -> list[Ref]:
    """From version 3 the health of each resource is no longer stored, so any of them may be the one."""
    resources = app.status.resources
    degraded = [each for each in resources if each.health and each.health.status == "Degraded"]
    unknown = (each for each in resources if not each.health and each.kind not in _NO_HEALTH)
    return [Ref(e.kind, e.namespace, e.name, e.group) for e in degraded or unknown][:_MOST_BLAMED]


def _states(app: Application) -> str:
    return (
        f"Sync status {app.status.sync.status or 'Unknown'}, health {app.status.health.status or 'Unknown'}"
    )


PLAYBOOK = Playbook(
    "argo-cd", (APPLICATION_FAILING,), (Trigger(ARGO_APPLICATION, _select),), _diagnose, reads=REPORTING_KINDS
)
