"""A MachineConfigPool that cannot render its configuration, or cannot bring a node to it."""

import re
from collections.abc import Iterator
from datetime import timedelta

from msgspec import field

from bot.playbook import (
    NODE,
    Code,
    Condition,
    Finding,
    Index,
    ManagedObject,
    Node,
    Playbook,
    Ref,
    Status,
    Trigger,
    View,
    commands,
    define,
    earliest,
)
from playbooks.common.drains import DRAIN_KINDS, blocked_drain
from playbooks.common.nodes import MACHINE_CONFIG, is_down
from playbooks.common.quoting import one_line, quote


class PoolStatus(Status):
    machine_count: int = 0
    updated_machine_count: int = 0
    degraded_machine_count: int = 0


class Pool(ManagedObject):
    status: PoolStatus = field(default_factory=PoolStatus)


POOL = define("machineconfiguration.openshift.io/v1", "MachineConfigPool", Pool, namespaced=False)
DEGRADED = Code(
    "machine-config-pool-degraded",
    about="A MachineConfigPool cannot render its configuration or apply it to a node, which halts updates.",
    evidence="Its Degraded conditions, and what the machine config daemon wrote on the failing nodes.",
    hold=timedelta(minutes=10),
    depth=52,
)

_NAMED_NODE = re.compile(r"Node (\S+) is reporting")
_ADVICE = {
    r"drain|evict": "A node cannot be drained. Look for a disruption budget, or a pod that does not stop.",
    r"on-disk state|content mismatch|mode mismatch": (
        "A node differs from its configuration, often by a hand edit. Restore what the message names."
    ),
    r"rendered-\S+ not found": (
        "A rendered MachineConfig that a node still uses is gone. Restore it from a backup. Pointing the node "
        "at another reboots it, and is for a support case."
    ),
    r"reconcil|RenderDegraded": (
        "Put back as it was the MachineConfig that was changed last. Any other edit or removal reboots every "
        "node of the pool."
    ),
    r"pull|rpm-ostree|osImageURL": "Check that the node can pull and apply the operating system's image.",
}


def _degraded_pool(node: Node) -> list[str]:
    annotations = node.metadata.annotations
    if annotations.get(f"{MACHINE_CONFIG}state") not in ("Degraded", "Unreconcilable"):
        return []
    return [
        annotations.get(f"{MACHINE_CONFIG}desiredConfig", "").removeprefix("rendered-").rpartition("-")[0]
    ]


_DEGRADED_NODES = Index(NODE, _degraded_pool)


def _complaints(pool: Pool) -> list[Condition]:
    """The plain Degraded condition only sums up the others, so it comes last."""
    found = [each for each in pool.status.conditions if each.true and each.type.endswith("Degraded")]
    return sorted(found, key=lambda each: each.type == "Degraded")


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    pool = view.get(POOL, ref.name)
    if pool is None or not (complaints := _complaints(pool)):
        return
    evidence = [quote(each) for each in complaints if each.message] or [quote(complaints[0])]
    named = (view.get(NODE, name) for each in complaints for name in _NAMED_NODE.findall(each.message))
    nodes = {node.name: node for node in (*named, *view.lookup(_DEGRADED_NODES, pool.name)) if node}
    for name, node in list(nodes.items())[:3]:
        reason = one_line(node.metadata.annotations.get(f"{MACHINE_CONFIG}reason", ""))
        if reason and reason[:30] not in evidence[0]:
            evidence.append(f"Node {name}: {reason}")
    text = "\n".join(evidence)
    drains = filter(None, (blocked_drain(view, node) for node in nodes.values()))
    status = pool.status
    rendering = status.condition("RenderDegraded").true
    failure = "its configuration cannot be rendered" if rendering else "a node cannot take its configuration"
    yield Finding(
        code=DEGRADED.name,
        subject=ref,
        severity="warning",
        title=f"Machine config pool {pool.name} is degraded",
        summary=f"{ref} is degraded: {failure}. Its updates wait until that is mended.",
        since=earliest(each.last_transition_time for each in complaints),
        evidence=(
            *evidence,
            f"Machines: {status.machine_count}, of them {status.updated_machine_count} updated "
            f"and {status.degraded_machine_count} degraded",
        ),
        commands=(
            commands.describe(view, ref),
            *(commands.describe(view, NODE.ref(n)) for n in [*nodes][:1]),
        ),
        advice=next(
            (advice for pattern, advice in _ADVICE.items() if re.search(pattern, text)),
            "Read the log of the machine-config-daemon pod on the failing node.",
        ),
        no_fix="Changing or forcing a machine's configuration reboots it, and can leave it unable to boot.",
        blames=(
            *(refusal.budgets[0].ref for drain in drains for refusal in drain.refusals),
            *(node.ref for node in nodes.values() if is_down(node)),
        ),
    )


PLAYBOOK = Playbook(
    "machine-config-pools",
    (DEGRADED,),
    (Trigger(POOL, lambda pool: pool.ref if _complaints(pool) else None),),
    _diagnose,
    reads=(NODE, *DRAIN_KINDS),
)
