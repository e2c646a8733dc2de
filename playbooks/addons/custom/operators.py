"""The operator behind a custom resource, and whether a NetworkPolicy blocks the call that its error names."""

from bot.playbook import DEPLOYMENT, Index, Ref, View, Workload, pods_of
from playbooks.common.obstacles import obstacle

_ROLES = {"operator", "controller", "manager"}
_OF_ANY_GROUP = {"k8s", "kubernetes", "cluster", "core", "apps", "api"}
_MOST_OPERATORS = 5


def _words_of(workload: Workload) -> list[str]:
    words = set(workload.name.split("-"))
    return sorted(words - _ROLES - _OF_ANY_GROUP) if words & _ROLES else []


_OPERATORS = Index(DEPLOYMENT, _words_of)


def blocking_policy(view: View, group: str, message: str) -> tuple[Ref, Ref] | None:
    """The policy and the operator. That is known only by a word of the API group, so all that fit must agree."""
    named = {each.ref for word in group.split(".")[:-1] for each in view.lookup(_OPERATORS, word)}
    found = []
    for operator in sorted(named) if len(named) <= _MOST_OPERATORS else ():
        pod = next((each for each in pods_of(view, operator) if each.ready), None)
        hindered = obstacle(view, pod, [message]) if pod else None
        if not (hindered and hindered.block):
            return None
        found.append((hindered.block.policies[0].ref, operator))
    return found[0] if found else None
