"""A catalog of operators that OLM cannot read."""

from collections.abc import Iterator

from bot.playbook import WORKLOAD_KINDS, Code, Finding, Playbook, Ref, Trigger, View, commands, earliest
from playbooks.common.olm import CATALOG_SOURCE, HOLD, CatalogSource, hold_in
from playbooks.common.quoting import one_line
from playbooks.common.workloads import blame_for, pods_matching

SOURCE_FAILING = Code(
    "olm-catalog-not-ready",
    about="OLM cannot connect to a CatalogSource, which stops installs and updates in every namespace it serves.",
    evidence="Its connection state and message, its image, and its pods.",
    hold=HOLD,
    depth=46,
)

_POD_LABEL = "olm.catalogSource"


def _is_failing(source: CatalogSource) -> bool:
    state = source.status.connection_state.last_observed_state
    failing = state not in ("READY", "IDLE") if state else source.status.reason.endswith("Error")
    return failing and not source.deleting


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    source = view.get(CATALOG_SOURCE, ref.name, ref.namespace)
    if source is None or not _is_failing(source):
        return
    status, connection = source.status, source.status.connection_state
    pods = pods_matching(view, ref.namespace, {_POD_LABEL: ref.name})
    changed = earliest(
        pod.status.condition("Ready").last_transition_time or pod.metadata.creation_timestamp for pod in pods
    )
    evidence = [
        f"{status.reason}: {one_line(status.message)}" if status.message else "",
        f"The connection to {connection.address or 'it'} is {connection.last_observed_state or 'not made'}",
        *(f"Pod {pod.name} is {'ready' if pod.ready else 'not ready'}" for pod in pods[:3]),
        f"Its image is {source.spec.image}" if source.spec.image else "",
    ]
    yield Finding(
        code=SOURCE_FAILING.name,
        subject=ref,
        severity="warning",
        title=f"Operator catalog {ref.name} is unreachable",
        summary=f"OLM cannot read {ref}. Installed operators keep running, but installs and updates can fail, "
        "even from other catalogs.",
        # It records no start, and OLM keeps replacing failing pods, so only a dump goes by their age.
        since=None if view.can_look_again else changed or source.metadata.creation_timestamp,
        evidence=tuple(filter(None, evidence)),
        commands=(
            commands.get(view, ref),
            commands.command(view, "get", "pods", "-l", f"{_POD_LABEL}={ref.name}", namespace=ref.namespace),
        ),
        advice="Its pod is ready, so check DNS, proxies and network policies between OLM and it."
        if any(pod.ready for pod in pods)
        else "Check its image and pod. A cluster without the internet needs the default catalogs disabled.",
        no_fix="OLM already replaces the catalog's pod, and deleting the catalog would orphan its subscriptions.",
        blames=blame_for(view, pods),
        hold=hold_in(view),
    )


PLAYBOOK = Playbook(
    "olm-catalogs",
    (SOURCE_FAILING,),
    (Trigger(CATALOG_SOURCE, lambda source: source.ref if _is_failing(source) else None),),
    _diagnose,
    reads=WORKLOAD_KINDS,
)
