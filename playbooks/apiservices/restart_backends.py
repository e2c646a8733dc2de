"""Restarts pods that are ready and yet answer with server errors."""

from bot.playbook import POD, APIService, Fix, NoFix, Plan, View, Write, count, evict, replaceable
from playbooks.common.backends import Backend

FIX = Fix(
    "restart-api-backends",
    "Evicts, one at a time, the ready pods behind an aggregated API that answers with server errors.",
    (Write("evict", POD),),
)
_MOST_PODS = 10


def offer(view: View, api: APIService, backend: Backend) -> Plan:
    pods = [pod for pod in backend.pods if not pod.deleting]
    if not pods:
        raise NoFix("No pod behind the Service is in sight, so there is nothing to restart.")
    if not all(pod.ready for pod in pods):
        raise NoFix("Some of its pods are not ready, and a restart could take away the rest.")
    if not all(replaceable(pod) for pod in pods):
        raise NoFix("No controller would replace its pods after an eviction.")
    if len(pods) > _MOST_PODS:
        raise NoFix(f"{len(pods)} pods fail alike, so the cause lies in something they share.")
    return Plan(
        FIX.id,
        f"Restart the API's {count(len(pods), 'pod')}",
        api.ref,
        tuple(evict(pod) for pod in pods),
        notes=("One pod at a time, each waiting for its replacement.",),
        if_ineffective="The fault outlives the pods. Read their logs, and check the storage they depend on.",
        owed=("the API still fails", "disruption budgets allow the evictions"),
    )
