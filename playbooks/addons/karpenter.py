"""Karpenter: node classes and pools that cannot be used, and claims that never become a node."""

from collections.abc import Iterator
from datetime import timedelta

from msgspec import field

from bot.playbook import NODE, Code, Finding, Index, Link, Need, Playbook, Ref, Shape, Trigger, View, define
from playbooks.addons.controllers import KARPENTER, controller_down
from playbooks.addons.objects import AddOnObject, AddOnStatus, Reference
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, advice_for, finding
from playbooks.addons.warnings import quoted, recent_warnings
from playbooks.common.capacity import CAPACITY, nodes_labelled
from playbooks.common.quoting import quote

PROVISIONING_FAILING = Code(
    "karpenter-failing",
    about="A Karpenter NodeClass or NodePool is not ready, or a NodeClaim does not become a node.",
    evidence="The conditions and warnings of each.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=15),  # a claim that fails is replaced by one that has its hold to serve
    depth=55,
)

_CLASS_GROUPS = {"EC2NodeClass": "karpenter.k8s.aws", "AKSNodeClass": "karpenter.azure.com"}
_STEPS = {
    "Launched": "cannot be launched",
    "Registered": "does not join",
    "Initialized": "does not become ready",
}
_ADVICE = {
    r"subnet|security ?group|\bAMI": "Compare the NodeClass's selectors with the tags of what they should find.",
    r"authori[sz]|denied|instance ?profile": "Check the cloud role that Karpenter, or its nodes, run as.",
    r"capacity|quota|LimitExceeded": "Allow more instance types or zones, or ask the provider for more quota.",
    r"regist": "Read the instance's boot log. Check that its role may join, and that it reaches the API server.",
}


class _Requirement(Shape):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class _Labelled(Shape):
    labels: dict[str, str] = field(default_factory=dict)


class _Spec(Shape):
    requirements: tuple[_Requirement, ...] = ()
    node_class_ref: Reference | None = None
    template: "_Template | None" = None


class _Template(Shape):
    metadata: _Labelled = field(default_factory=_Labelled)
    spec: _Spec | None = None


class _Status(AddOnStatus):
    node_name: str = ""


class Provisioning(AddOnObject):
    """A NodeClass, NodePool or NodeClaim."""

    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)

    @property
    def node_class(self) -> list[Ref]:
        named = ((self.spec.template and self.spec.template.spec) or self.spec).node_class_ref
        kind = named.kind or "EC2NodeClass" if named else ""
        return [named.ref(kind, "", _CLASS_GROUPS.get(kind, ""))] if named else []

    @property
    def node_labels(self) -> list[tuple[str, str]]:
        """Those that its nodes would have."""
        template = self.spec.template
        labels = template.metadata.labels if template else self.metadata.labels
        required = ((template and template.spec) or self.spec).requirements
        return [
            *labels.items(),
            *((each.key, value) for each in required if each.operator == "In" for value in each.values),
            *([("karpenter.sh/nodepool", self.name)] if self.ref.kind == "NodePool" else []),
        ]

    @property
    def pool(self) -> str:
        owner = next((each.name for each in self.metadata.owner_references), "")
        return self.metadata.labels.get("karpenter.sh/nodepool", owner)


NODE_POOL = define("karpenter.sh/v1", "NodePool", Provisioning, namespaced=False, add_on=True)
NODE_CLAIM = define(
    "karpenter.sh/v1",
    "NodeClaim",
    Provisioning,
    namespaced=False,
    add_on=True,
    keep=lambda c: not c.ready.true,
)
_CLASSES = tuple(
    define(f"{group}/v1", kind, Provisioning, namespaced=False, add_on=True)
    for kind, group in _CLASS_GROUPS.items()
)
_CLAIMS = Index(NODE_CLAIM, lambda claim: [] if claim.ready.true else [claim.pool])


def _select(obj: Provisioning) -> Ref | None:
    if obj.ref.kind_id == NODE_CLAIM.id:
        return None if obj.ready.true else obj.ref
    return obj.ref if any(each.false for each in obj.status.conditions) else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    obj = view.resolve(ref)
    if isinstance(obj, Provisioning) and not obj.deleting and _select(obj):
        trouble = _of_claim(view, obj) if ref.kind_id == NODE_CLAIM.id else _of_template(view, obj)
        if trouble:
            yield finding(view, PROVISIONING_FAILING, obj, trouble, KARPENTER)


def _of_template(view: View, obj: Provisioning) -> Trouble | None:
    false = [each for each in obj.status.conditions if each.false and not obj.outdates(each)]
    # This one stays false until a node has joined, however long ago the last try was.
    joining = obj.status.condition("NodeRegistrationHealthy")
    if not false or not (obj.ready.false or (joining.false and view.lookup(_CLAIMS, obj.name))):
        return None
    cause = next((each for each in false if each.type != "Ready"), false[0])
    message = cause.message or cause.reason
    return Trouble(
        state="is not ready" if obj.ready.false else "gets no node to join",
        message=message,
        consequence="Karpenter adds no nodes from it.",
        since=(obj.ready if obj.ready.false else joining).last_transition_time,
        evidence=(*map(quote, false[:4]), *quoted(recent_warnings(view, obj), 1)),
        advice=_advice(f"{cause.type} {message}"),
        blames=obj.node_class,
        denies=_no_capacity(obj),
        shares=[_same_pool(obj.name)]
        if not obj.ready.false
        else [_same_class(each) for each in obj.node_class],
    )


def _of_claim(view: View, claim: Provisioning) -> Trouble | None:
    step = next((each for name in _STEPS if not (each := claim.status.condition(name)).true), None)
    if step is None or not (claim.status.conditions or controller_down(view, KARPENTER)):
        return None
    warnings = recent_warnings(view, claim)
    idle = step.reason in ("", "AwaitingReconciliation")
    message = warnings[0].message if idle and warnings else step.message
    node = claim.status.node_name
    return Trouble(
        state=_STEPS[step.type],
        message=message,
        since=claim.metadata.creation_timestamp or step.last_transition_time,
        # Karpenter itself gives up on a launch after five minutes. Drivers can take long to install.
        hold={"Launched": timedelta(minutes=3), "Initialized": timedelta(minutes=15)}.get(step.type),
        evidence=(
            *([quote(step)] if step.status else []),
            *quoted(warnings),
            f"Its pool is {claim.pool or 'not named'}",
        ),
        advice=_advice(message),
        waits=idle,
        blames=(*claim.node_class, NODE.ref(node)),
        denies=_no_capacity(claim),
        shares=(_same_pool(claim.pool),),
    )


def _advice(message: str) -> str:
    return advice_for(message, _ADVICE, "Start from the message, then read Karpenter's log.")


def _no_capacity(obj: Provisioning) -> list[Link]:
    needs = (CAPACITY, *(nodes_labelled(*each) for each in obj.node_labels))
    return [Link(need, f"It waits for a node, and {obj.ref} adds none.") for need in needs]


def _same_pool(name: str) -> Link:
    return Link(Need("node-pool", name), f"It is another failure of NodePool {name}.")


def _same_class(ref: Ref) -> Link:
    return Link(Need("node-class", ref.slashed), f"It uses {ref} too.")


PLAYBOOK = Playbook(
    "karpenter",
    (PROVISIONING_FAILING,),
    tuple(Trigger(kind, _select) for kind in (*_CLASSES, NODE_POOL, NODE_CLAIM)),
    _diagnose,
    reads=REPORTING_KINDS,
)
