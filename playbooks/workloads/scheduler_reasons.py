"""The scheduler's message, clause by clause, in plain words."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.playbook import count

Topic = Literal[
    "claim", "volume", "room", "neighbours", "node-trouble", "selector", "cordon", "taint", "other"
]

_ROOM = "Add capacity, or lower the pod's requests if it uses less. The scheduler counts requests, not use."
_SPREAD = (
    "Add an eligible node, or relax the rule if the pods may fail together. "
    "In a rollout, maxUnavailable: 1 makes room, but stops a pod first: with one replica, that is an outage."
)
_HOST_PORT = "Only one pod on a node can have that port. Add an eligible node, or do without the host port."
_CLAIM = "Look at the pod's PersistentVolumeClaims and their storage class."
_NODES = "Bring those nodes back to health."
_TAINT = (
    "Add nodes without the taint, or tolerate it if those nodes are meant for this pod. "
    "Leave the taint itself, and keep applications off control-plane nodes."
)
_WAIT = (
    "Those nodes are joining, leaving or being repaired. Wait or add nodes, and do not tolerate the taint."
)
_PASSING_TAINT = (
    r"ClusterAutoscaler|karpenter\.sh/|not-ready|uninitialized|out-of-service|shutdown|UpdateInProgress"
)
_CONDITION_TAINT = r"taint.*(?:node\.kubernetes\.io|node\.cloudprovider\.kubernetes\.io)/"

# The filters that run last come first: the nodes that they reject are the ones that the pod was meant for.
_CLAUSES: tuple[tuple[str, Topic, str, str], ...] = (
    (r"unbound .*PersistentVolumeClaims|Claim is not bound", "claim", "a volume claim is not bound", _CLAIM),
    (r'persistentvolumeclaim "(.+?)" not found', "claim", "volume claim {0} does not exist", _CLAIM),
    (r'persistentvolumeclaim "(.+?)" is being deleted', "claim", "volume claim {0} is being deleted", _CLAIM),
    (r"persistent volumes to bind|enough free storage|binding volumes", "claim", "no volume to bind", _CLAIM),
    (r"no nodes available", "other", "the cluster has no nodes", "Add a node, or see why none has joined."),
    (r"anti-affinity", "neighbours", "ruled out by pod anti-affinity", _SPREAD),
    (r"topology spread", "neighbours", "ruled out by a topology spread constraint", _SPREAD),
    (r"pod affinity", "other", "none of the pods that it must run beside", "Start those pods first."),
    (r"max volume count", "volume", "no room to attach another volume", "Add nodes, or larger ones."),
    (
        r"volume node affinity|volume zone|PersistentVolume's node affinity",
        "volume",
        "its volume is in another zone or on another node",
        "The pod must run where its volume is. Make room there, or restore the data to a new volume. "
        "Keep the old claim until then: deleting it can delete the data.",
    ),
    (
        r"Too many pods|Insufficient pods",
        "room",
        "no room for more pods",
        "Add nodes. A higher maxPods also needs free pod addresses on each node.",
    ),
    (r"Insufficient (\S+)", "room", "not enough free {0}", _ROOM),
    (r"free ports|PodFitsHostPorts", "neighbours", "its host port is taken", _HOST_PORT),
    (rf"{_CONDITION_TAINT}(?:not-ready|unreachable)|were not ready", "node-trouble", "not ready", _NODES),
    (rf"{_CONDITION_TAINT}(\w+)-pressure", "node-trouble", "under {0} pressure", _NODES),
    (r"had (\w+) pressure", "node-trouble", "under {0} pressure", _NODES),
    (rf"{_CONDITION_TAINT}network-unavailable", "node-trouble", "no pod network", _NODES),
    (
        rf"were unschedulable|{_CONDITION_TAINT}unschedulable",
        "cordon",
        "cordoned",
        "Find out who cordoned them and why. They may be in an upgrade or repair, or closed to pods on purpose.",
    ),
    (
        r"node affinity|node selector|MatchNodeSelector|NodeAffinity",
        "selector",
        "not matched by its node selector or affinity",
        "Compare the pod's nodeSelector and affinity with the nodes' labels.",
    ),
    (r"taint \{(.*?):? ?\}", "taint", "the taint {0} is not tolerated", _TAINT),
    (r"[Tt]aint", "taint", "a taint is not tolerated", _TAINT),
)
_AFTERTHOUGHT = re.compile(r"[.,]? (?:preemption:|no new claims to deallocate)")
_HEAD = re.compile(r"^.*?nodes are available(?::|\.|$) ?")
_BETWEEN = re.compile(r"[,.] (?=\d+ )")
_COUNTED = re.compile(r"(?:(\d+) )?(.*)", re.DOTALL)


@dataclass(frozen=True, order=True)
class Reason:
    rank: int
    topic: Topic
    nodes: int
    words: str
    advice: str
    clause: str

    def __str__(self) -> str:
        return f"{count(self.nodes, 'node')}: {self.words}" if self.nodes else self.words


def verdict_of(message: str) -> str:
    """Without the part on preemption, which counts the same nodes again and gives no cause."""
    return _AFTERTHOUGHT.split(message)[0].strip().rstrip(".")


def reasons_in(message: str) -> list[Reason]:
    """The most telling first."""
    clauses = _BETWEEN.split(_HEAD.sub("", verdict_of(message)))
    return sorted(_reason(clause) for clause in clauses if clause)


def _reason(counted: str) -> Reason:
    number, clause = _COUNTED.findall(counted)[0]
    nodes = int(number or 0)
    for rank, (pattern, topic, words, advice) in enumerate(_CLAUSES):
        if found := re.search(pattern, clause):
            passing = topic == "taint" and re.search(_PASSING_TAINT, clause)
            return Reason(
                rank, topic, nodes, words.format(*found.groups()), _WAIT if passing else advice, clause
            )
    return Reason(len(_CLAUSES), "other", nodes, clause, "Start from the scheduler's message.", clause)
