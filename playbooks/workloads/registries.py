"""A registry that fails several workloads is the root, and they are its effects."""

from collections.abc import Iterator

from bot.playbook import (
    EVENT,
    NODE,
    POD,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    count,
    earliest,
    external,
    listing,
    not_all_running,
    workload_of,
)
from playbooks.workloads import reporting
from playbooks.workloads.image_pull import PULL_REASONS, FailedPull, failed_pulls
from playbooks.workloads.pull_causes import OF_THE_REGISTRY, SAYS_NOTHING, registry_of

REGISTRY_FAILING = Code(
    "registry-failing",
    about="Several workloads cannot pull from one registry: it is down, out of reach, untrusted or rate-limiting.",
    evidence="The registry's answer in each pod's status or events.",
    depth=10,
)


def _waiting_on(pod: Pod) -> list[str]:
    waiting = () if pod.deleting else reporting.waiting_in(pod, PULL_REASONS)
    containers = (pod.spec.container(name) for name, _, _ in waiting)
    return [registry_of(each.image) for each in containers if each]


_WAITING_ON = Index(POD, _waiting_on, only=not_all_running)


def failing_at(view: View, registry: str) -> list[FailedPull]:
    """The pulls that the registry fails, then those whose answer is lost. Empty without any of the first."""
    pods = view.lookup(_WAITING_ON, registry)
    pulls = [pull for pod in pods for pull in failed_pulls(view, pod) if registry_of(pull.image) == registry]
    shown = [pull for pull in pulls if pull.cause in OF_THE_REGISTRY]
    return [*shown, *(pull for pull in pulls if pull.cause in SAYS_NOTHING)] if shown else []


def _diagnose(view: View, registry: Ref) -> Iterator[Finding]:
    pulls = failing_at(view, registry.name)
    workloads = sorted({workload_of(view, pull.pod) for pull in pulls})
    if len(workloads) > 1:
        yield _finding(view, registry, pulls, workloads)


def _finding(view: View, registry: Ref, pulls: list[FailedPull], workloads: list[Ref]) -> Finding:
    lead, nodes = pulls[0], sorted({pull.pod.spec.node_name for pull in pulls})
    return Finding(
        code=REGISTRY_FAILING.name,
        subject=registry,
        severity="warning",
        title=f"Pulls from {registry.name} fail",
        summary=f"{count(len(workloads), 'workload')} cannot pull from {registry.name}: {lead.cause.words}.",
        since=earliest(reporting.unready_since(pull.pod) for pull in pulls),
        evidence=(
            reporting.quoted(lead.message),
            f"Failing on {count(len(nodes), 'node')}: {listing(nodes, 3)}",
        ),
        commands=(commands.describe(view, lead.pod.ref),),
        advice=f"{lead.cause.advice} Keep running pods as they are: a new one may not get its image.",
        no_fix="The fault is in the registry or on the way to it, and the kubelet already retries.",
        blames=lead.served_by,
    )


REGISTRIES = Playbook(
    "registries",
    codes=(REGISTRY_FAILING,),
    triggers=(Trigger(POD, lambda pod: next(map(external, _waiting_on(pod)), None), only=not_all_running),),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
)
