"""Nodes that are down or under pressure, blocked drains, and kubelets' certificates."""

from playbooks.nodes import drain_blocked, lost_workloads, not_ready, pending_certificates, pressure

PLAYBOOKS = (
    not_ready.PLAYBOOK,
    pressure.PLAYBOOK,
    lost_workloads.PLAYBOOK,
    drain_blocked.PLAYBOOK,
    pending_certificates.PLAYBOOK,
)
