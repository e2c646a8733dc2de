"""Gives a workload its previous pod template because a person asks, with the cautions of the bot's own rollback."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Change,
    Fix,
    NoFix,
    Object,
    Plan,
    Playbook,
    Pod,
    Ref,
    Unknown,
    View,
    Workload,
    Write,
    define,
    listing,
    patch,
    pods_of,
)
from playbooks.common.requests import existing_workload, finds_nothing
from playbooks.workloads.revisions import Revision, failing, revisions_of, steady
from playbooks.workloads.roll_back import data_at_risk, rule_out_outside_faults, template_of, without_hash

_ID = "request-rollback"
_TEMPLATE = "/spec/template"
_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


class ControllerRevision(Object):
    revision: int = 0
    data: dict[str, Any] = {}


CONTROLLER_REVISION = define("apps/v1", "ControllerRevision", ControllerRevision)


class _Previous(NamedTuple):
    number: int
    template: dict[str, Any]
    notes: list[str]
    losses: list[str]


def roll_back_on_request(view: View, subject: Ref, _: int) -> Plan:
    workload = existing_workload(view, subject)
    if "image.openshift.io/triggers" in workload.metadata.annotations:
        raise NoFix("An image trigger would undo a rollback. Point its image stream tag at the old image.")
    if workload.spec.paused:
        raise NoFix(f"{subject} is paused, so a rollback would reach no pod. Resume it first.")
    current = template_of(view, workload)
    find = _of_deployment if subject.kind_id == DEPLOYMENT.id else _of_set
    previous = find(view, workload, current)
    scope = "Only the pod template goes back. ConfigMaps, Secrets and data stay as they are."
    return Plan(
        _ID,
        f"Roll {subject} back to revision {previous.number}",
        subject,
        (patch(workload, Change(_TEMPLATE, current, previous.template)),),
        risk="high" if previous.losses else "low",
        notes=(scope, *previous.notes),
        losses=tuple(previous.losses),
        if_ineffective=f"/svcat explain {subject.slashed} says why its pods fail. Undo brings the newer template back.",
    )


def _of_deployment(view: View, deployment: Workload, current: dict[str, Any]) -> _Previous:
    revisions = revisions_of(view, deployment)
    templates = (without_hash(template_of(view, each.replica_set)) for each in revisions[1:])
    back, wanted = _first_that_differs(deployment, templates, current)
    undone, old = revisions[:back], revisions[back]
    rule_out_outside_faults(view, deployment, failing(view, undone[0]), wanted, current)
    notes, losses = data_at_risk(view, deployment, undone, old, current["spec"])
    if not losses and len(undone) > 1:  # the same release ran before it was restarted
        notes = losses = [_may_have_migrated(undone[-1].number, old.number)]
    doubts = list(_doubts(view, undone[-1], old, revisions[back + 1 :]))
    return _Previous(old.number, wanted, [*doubts, *notes], [*doubts, *losses])


def _first_that_differs(
    workload: Workload, earlier: Iterable[dict[str, Any]], current: dict[str, Any]
) -> tuple[int, dict[str, Any]]:
    """How many revisions back it is, and its template. `kubectl rollout restart` makes one of the same release."""
    for back, template in enumerate(earlier, 1):
        if _release(template) != _release(current):
            return back, template
    raise NoFix(
        f"{workload.ref} has no earlier revision to roll back to, or none that differs by more than a restart."
    )


def _release(template: dict[str, Any]) -> tuple[object, ...]:
    metadata = template.get("metadata", {})
    annotations = (metadata.get("annotations") or {}) | {_RESTARTED_AT: ""}
    return metadata.get("labels") or {}, annotations, template["spec"]


def _doubts(view: View, new: Revision, old: Revision, older: Sequence[Revision]) -> Iterator[str]:
    """The previous revision need not be a good one."""
    if failing(view, old):
        yield f"The pods of revision {old.number} fail too."
    elif serving := [each.number for each in older if any(steady(view, pod) for pod in each.pods)]:
        yield f"Revision {old.number} never finished its rollout: revision {serving[0]} still serves."
    if _is_newer(old.replica_set, new.replica_set):
        yield _returns(old.number)


def _of_set(view: View, workload: Workload, current: dict[str, Any]) -> _Previous:
    """A StatefulSet or a DaemonSet keeps its templates in ControllerRevisions."""
    found = view.query(CONTROLLER_REVISION, workload.namespace)
    if isinstance(found, Unknown):
        raise NoFix(f"The bot cannot read the revisions of {workload.ref}: {found.reason}")
    if workload.status.observed_generation < workload.metadata.generation:
        raise NoFix(f"The controller of {workload.ref} has not caught up with its last change. Ask again.")
    own = [
        each for each in found if any(o.uid == workload.metadata.uid for o in each.metadata.owner_references)
    ]
    own.sort(key=lambda each: -each.revision)
    back, template = _first_that_differs(workload, map(_stored_template, own[1:]), current)
    new, old = own[back - 1 : back + 1]
    rule_out_outside_faults(view, workload, _failing_pods(view, workload, own[0]), template, current)
    losses = [_may_have_migrated(new.revision, old.revision)]
    losses += [_returns(old.revision)] * _is_newer(old, new)
    return _Previous(old.revision, template, [*losses, *_held_back(view, workload)], losses)


def _stored_template(revision: ControllerRevision) -> dict[str, Any]:
    return {key: value for key, value in revision.data["spec"]["template"].items() if key != "$patch"}


def _failing_pods(view: View, workload: Workload, revision: ControllerRevision) -> list[Pod]:
    """A StatefulSet labels its pods with their revision's name, and a DaemonSet with only the hash in it."""
    names = (revision.name, revision.name.rpartition("-")[2])
    pods = [
        pod
        for pod in pods_of(view, workload.ref)
        if pod.metadata.labels.get("controller-revision-hash") in names and not (pod.deleting or pod.finished)
    ]
    return failing(view, Revision(revision.revision, workload, pods))


def _held_back(view: View, workload: Workload) -> Iterator[str]:
    strategy, restart = workload.spec.update_strategy, f"/svcat restart {workload.ref.slashed}"
    unready = [pod.name for pod in pods_of(view, workload.ref) if not pod.ready and not pod.deleting]
    if strategy and strategy.type == "OnDelete":
        yield f"It updates a pod only when that is deleted, so follow this with {restart}."
    elif strategy and strategy.rolling_update and strategy.rolling_update.partition:
        yield f"Its partition keeps the first {strategy.rolling_update.partition} of its pods as they are."
    elif unready and workload.ref.kind_id == STATEFUL_SET.id:
        yield f"It may not replace {listing(unready, 3)} while not ready. If so, follow this with {restart}."


def _is_newer(one: Object, other: Object) -> bool:
    made, other_made = one.metadata.creation_timestamp, other.metadata.creation_timestamp
    return bool(made and other_made and made > other_made)


def _may_have_migrated(new: int, old: int) -> str:
    return f"If revision {new} migrated data, that stays, and revision {old} may fail on it."


def _returns(number: int) -> str:
    return f"Revision {number} has been rolled back before. This brings it back."


ROLL_BACK_ON_REQUEST = Playbook(
    "requested-rollback",
    codes=(),
    triggers=(),
    diagnose=finds_nothing,
    reads=WORKLOAD_KINDS,
    checks=("logs",),
    fixes=(
        Fix(
            _ID,
            about="`/svcat rollback`: restores the previous pod template of a Deployment, StatefulSet or DaemonSet.",
            writes=tuple(
                Write("patch", kind, (_TEMPLATE,)) for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
            ),
            on_request=roll_back_on_request,
            queries=(CONTROLLER_REVISION,),
        ),
    ),
)
