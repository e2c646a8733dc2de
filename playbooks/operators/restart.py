"""Restarts an operator, so that it works its status out afresh."""

from bot.playbook import (
    POD,
    ClusterOperator,
    Fix,
    NoFix,
    Plan,
    Remedy,
    View,
    Write,
    evict,
    pods_of,
    replaceable,
)
from playbooks.operators.budget import overdue_since
from playbooks.operators.components import own_deployment
from playbooks.operators.conditions import unmanaged
from playbooks.operators.verdicts import workload_verdict

RESTART_OPERATOR = Fix(
    "restart-operator",
    "Evicts the operator's own pod, never a pod that it manages, so that it works its status out afresh. "
    "In an upgrade it is high risk, and only for an operator that is past its time budget and has stopped "
    "making progress, other than etcd and machine-config.",
    (Write("evict", POD),),
)


def restart(view: View, operator: ClusterOperator, owed: tuple[str, ...] = ()) -> Plan:
    """The upgrade freeze in the guards drops the plan where the exception does not apply."""
    if unmanaged(operator):
        raise NoFix("The operator is Unmanaged, and would be just as idle after a restart.")
    own = own_deployment(view, operator)
    if own is None:
        raise NoFix("The operator's own Deployment could not be identified, so nothing is restarted.")
    pods = [pod for pod in pods_of(view, own) if not pod.finished and not pod.deleting]
    if (verdict := workload_verdict(view, own)).state == "failing":
        raise NoFix(
            f"The operator is not running properly, and a restart would not mend that: {verdict.fact}."
        )
    if not pods:
        raise NoFix(f"No pod of {own} can be seen, so there is none to restart.")
    if not all(map(replaceable, pods)):
        raise NoFix(f"Nothing shows that a controller would replace the pods of {own}.")

    overdue = overdue_since(view, operator) is not None
    notes = ["Only the operator restarts. What it manages keeps running."]
    if overdue:
        notes.append(
            "An upgrade is under way, and the restart interrupts whatever the operator is doing for it."
        )
        owed = (*owed, "that nothing it manages is still moving")
    return Plan(
        RESTART_OPERATOR.id,
        f"Restart the {operator.name} operator",
        operator.ref,
        tuple(map(evict, pods)),
        risk="high" if overdue else "low",
        notes=tuple(notes),
        if_ineffective="A fresh operator came to the same conclusion. Either it cannot reach what the bot can, "
        f"or it has a bug that only a later release cures. Read the log of {own}, and open a support case with "
        f"the output of: oc adm inspect clusteroperator/{operator.name}",
        owed=(*owed, "that the operator still reports this", "a dry run of the eviction"),
        during_upgrade=overdue,
        losses=(f"Interrupts the {operator.name} operator in the middle of the upgrade.",) if overdue else (),
    )


# For playbooks of earlier releases.
Offer = Remedy
