"""What a pod that fits no node lacks, and a failing autoscaler denies."""

from bot.playbook import Need

CAPACITY = Need("capacity")


def nodes_labelled(key: str, value: str) -> Need:
    """For a label that no node has. Only a pool that would give it can be at fault for that."""
    return Need("capacity", f"{key}={value}")
