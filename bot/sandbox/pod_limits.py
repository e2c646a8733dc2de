"""Why the kubelet cannot make a pod's sandbox, and why it evicts a pod, in its own words."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from bot.model.quantities import MEBIBYTE, as_quantity
from bot.sandbox.containers import Container
from bot.sandbox.runs import limit_in_mebibytes

NODE_MEBIBYTES = 256 * 1024
_KEPT_FREE = 100  # MiB; the kubelet's default threshold
_RUNTIME_NEEDS = 6  # MiB


@dataclass(frozen=True)
class Eviction:
    message: str
    for_the_node: bool = False


def sandbox_failure(containers: Sequence[Container]) -> str:
    if any(each.behaviour.network == "exhausted" for each in containers):
        error = (
            f'failed to setup network for sandbox "{secrets.token_hex(32)}": plugin type="bridge" failed (add): '
            "failed to allocate for range 0: no IP addresses available in range set: 192.0.2.2-192.0.2.254"
        )
    elif sum(limit_in_mebibytes(each.spec, "memory") for each in containers) < _RUNTIME_NEEDS:
        error = (
            "failed to create containerd task: failed to create shim task: OCI runtime create failed: "
            "runc create failed: unable to start container process: "
            "container init was OOM-killed (memory limit too low?): unknown"
        )
    else:
        return ""
    return f"Failed to create pod sandbox: rpc error: code = Unknown desc = {error}"


def eviction(containers: Sequence[Container]) -> Eviction | None:
    """Each pod is judged as if it had the node to itself."""
    running = [(each, each.run.age) for each in containers if each.run]
    if written := sum(each.behaviour.disk * age for each, age in running):
        allowed = sum(limit_in_mebibytes(each.spec, "ephemeral-storage") for each, _ in running)
        if written > allowed:
            total = as_quantity(allowed * MEBIBYTE)
            return Eviction(
                f"Pod ephemeral local storage usage exceeds the total limit of containers {total}. "
            )
    for each, age in running:
        used = each.behaviour.mebibytes_used(age)
        if NODE_MEBIBYTES - _KEPT_FREE < used <= limit_in_mebibytes(each.spec, "memory"):
            request = each.spec.get("resources", {}).get("requests", {}).get("memory", "0")
            message = (
                f"The node was low on resource: memory. Threshold quantity: {_KEPT_FREE}Mi, "
                f"available: {max(NODE_MEBIBYTES - used, 0) * 1024:.0f}Ki. Container {each.name} was using "
                f"{used * 1024:.0f}Ki, request is {request}, has larger consumption of memory. "
            )
            return Eviction(message, for_the_node=True)
    return None
