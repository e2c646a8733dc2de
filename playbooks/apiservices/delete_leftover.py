"""Deletes an APIService whose backend is gone."""

from bot.playbook import API_SERVICE, APIService, Fix, NoFix, Plan, View, Write, delete
from playbooks.common.backends import Backend
from playbooks.common.backends_absence import OWED_ABSENCE
from playbooks.common.backends_calls import group_version
from playbooks.common.backends_installers import OWED_INSTALLER

FIX = Fix(
    "delete-apiservice",
    "Deletes an APIService when no workload is left that could serve it. Undo creates it again.",
    (Write("delete", API_SERVICE),),
    rests_on_absence=True,
    manager_would="create it again",
)


def offer(view: View, api: APIService, backend: Backend) -> Plan:
    if backend.state != "gone":
        raise NoFix(backend.why_not_gone)
    if api.spec.group.endswith(".openshift.io") and backend.ref.namespace.startswith("openshift-"):
        raise NoFix("This API is part of OpenShift. Its backend has to come back.")
    if "kube-aggregator.kubernetes.io/automanaged" in api.metadata.labels:
        raise NoFix("The API server manages this APIService and would create it again.")
    if api.deleting:
        raise NoFix("It is already being deleted.")
    return Plan(
        FIX.id,
        "Delete the leftover APIService",
        api.ref,
        (delete(api),),
        risk="high",
        notes=(
            "Namespaces will finish deleting without this API, so anything it still stores for them stays.",
        ),
        losses=(
            f"Removes the API {group_version(api.name)}.",
            "Namespaces then finish deleting without cleaning up what it stored.",
        ),
        if_ineffective="Something creates the APIService again. Its managedFields name the writer.",
        owed=(OWED_ABSENCE, OWED_INSTALLER),
    )
