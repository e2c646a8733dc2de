"""What ties one finding to another: the effect lacks something, and the cause denies it."""

from msgspec import Struct

from bot.model.refs import Ref

EXTERNAL = "External"


class Need(Struct, frozen=True, order=True):
    """A key that both ends of a link can name without knowing each other."""

    kind: str
    name: str = ""


class Link(Struct, frozen=True, omit_defaults=True):
    need: Need
    reason: str  # the evidence for it, as a sentence about the effect
    rank: float = 0  # among findings that share a need, the lowest speaks for the others


NAME_RESOLUTION = Need("name-resolution")
SCHEDULING = Need("scheduling")


def working(ref: Ref) -> Need:
    """That an object works. Every alert denies this of its own subject."""
    return Need("working", f"{ref.kind_id}/{ref.qualified_name}")


def pod_network(node: str) -> Need:
    return Need("pod-network", node)


def external(host: str) -> Ref:
    """The subject of a finding about something outside the cluster, such as a registry or a database."""
    return Ref(EXTERNAL, "", host)
