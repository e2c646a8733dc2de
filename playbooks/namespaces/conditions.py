"""What the namespace controller says is left. Its silence proves nothing."""

import re

from bot.playbook import Namespace
from playbooks.common.backends_calls import deletion_failure, undiscovered_apis

_TYPE = re.compile(r"([^\s,]+) has (\d+) resource instances")
_FINALIZER = re.compile(r"([^\s,]+) in (\d+) resource instances")


def remaining_types(namespace: Namespace) -> dict[str, int]:
    """By `plural.group`, or the plural alone in the core group."""
    condition = namespace.status.condition("NamespaceContentRemaining")
    found = _TYPE.findall(condition.message) if condition.true else []
    return {name.rstrip("."): int(number) for name, number in found}


def remaining_finalizers(namespace: Namespace) -> dict[str, int]:
    condition = namespace.status.condition("NamespaceFinalizersRemaining")
    found = _FINALIZER.findall(condition.message) if condition.true else []
    return {name: int(number) for name, number in found}


def claims_empty(namespace: Namespace) -> bool:
    return namespace.status.condition("NamespaceContentRemaining").false


def complaints(namespace: Namespace) -> list[str]:
    """The keys by which namespaces with one cause find each other."""
    if not namespace.deleting:
        return []
    failure = deletion_failure(namespace)
    return [*undiscovered_apis(namespace), *remaining_finalizers(namespace), *filter(None, [failure])]
