"""Whether a new node could take a pod that fits none."""

import re
from collections.abc import Sequence

from bot.playbook import NODE, Link, Pod, View
from playbooks.common.capacity import CAPACITY, nodes_labelled
from playbooks.workloads.placement import Demand, placement_of
from playbooks.workloads.scheduler_reasons import Reason

_NONE_ADDED = "No node fits its pod, and none is added."
# Any pool may give its nodes these, without naming them.
_OF_ANY_POOL = re.compile(
    r"(?:beta\.)?kubernetes\.io/(?:arch|os)$|topology\.|node\.kubernetes\.io/instance-type"
    r"|karpenter\.(?!sh/nodepool)"
)


def capacity_lacked(view: View, pod: Pod, reasons: Sequence[Reason]) -> tuple[Link, ...]:
    if any(reason.topic == "claim" for reason in reasons):
        return ()
    topics = {reason.topic for reason in reasons}
    if "selector" not in topics or topics & {"room", "neighbours", "volume"}:
        return (Link(CAPACITY, _NONE_ADDED),)
    if (placement := placement_of(view, pod)) is None:
        return ()
    nodes = view.list(NODE)

    def is_unknown(demand: Demand) -> bool:
        return not _OF_ANY_POOL.match(demand.key) and not any(map(demand.met_by, nodes))

    unknown = [list(filter(is_unknown, choice)) for choice in placement.choices]
    if not all(unknown):
        return (Link(CAPACITY, _NONE_ADDED),)
    wanted = (each for choice in unknown for each in choice if each.operator == "In")
    return tuple(
        Link(nodes_labelled(each.key, value), _NONE_ADDED) for each in wanted for value in each.values
    )
