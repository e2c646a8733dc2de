"""Whether a mistaken address is why a workload fails."""

from datetime import timedelta

from bot.playbook import (
    NAME_RESOLUTION,
    Code,
    Finding,
    Link,
    Need,
    Ref,
    Service,
    View,
    commands,
    earliest,
    pods_of,
)
from playbooks.common.workloads import pods_matching
from playbooks.traffic.addresses import Mistake, is_own
from playbooks.traffic.calls import Log
from playbooks.traffic.settings import Setting
from playbooks.traffic.signs import HOLD, start_among

WRONG_ADDRESS = Code(
    "address-wrong",
    about="A workload's settings give an address that just misses a Service or its port, or that its log says does "
    "not exist.",
    evidence="The setting's name, its host and port, and the Service that it nearly names. Never the rest of a value.",
    hold=HOLD,
    depth=22,
)
UNKNOWN_ADDRESS = Code(
    "address-unknown",
    about="A failing workload's settings name a Service that does not exist, with nothing to show that this is why.",
    evidence="The setting's name, and its host and port.",
    hold=timedelta(minutes=15),
    depth=89,
)


def check(view: View, workload: Ref, log: Log, setting: Setting, mistake: Mistake) -> Finding | None:
    pod, meant = log.pod, mistake.meant
    if meant and is_own(meant.spec.selector, meant.namespace, pod):
        return None
    exists = meant is not None and meant.ref == mistake.wanted
    excerpts = log.about(setting.host, meant.spec.cluster_ip if meant and exists else "")
    # When cluster DNS is down, every name fails, right or wrong.
    confirmed = bool(excerpts) and (
        exists or (log.failures.name_unknown and not log.failures.surely_not_its_own)
    )
    if pod.ready:
        sure = mistake.near or (confirmed and meant is not None)
    else:
        sure = confirmed or (mistake.near and bool(excerpts or log.leaves_open))
    # With its pods down, the right port would fail too.
    sure = sure and not (meant and exists and _is_down(view, meant))
    if not sure and (pod.ready or not (excerpts or mistake.near or log.leaves_open)):
        return None
    kin = [each for each in pods_of(view, workload) if not each.ready]
    cause = f"The address {setting.address}, in {setting.name} of {workload}, {mistake.what}."
    return Finding(
        code=(WRONG_ADDRESS if sure else UNKNOWN_ADDRESS).name,
        subject=workload,
        severity="warning",
        title=f"{workload.name} calls {setting.address}, which does not exist",
        summary=cause if sure else f"{cause} That may be why it fails.",
        since=earliest(each.status.condition("Ready").last_transition_time for each in kin)
        or start_among(view, pod),
        evidence=(
            f"{setting.name} gives {setting.address}",
            *([] if exists else [f"{mistake.wanted} does not exist"]),
        ),
        excerpts=excerpts,
        commands=(commands.command(view, "get", "services", namespace=mistake.wanted.namespace),),
        advice=f"Correct {setting.name} where the workload is defined, or add the Service or port that it expects. "
        "Make sure that a Service of a similar name is the one meant, and not another environment's.",
        no_fix="A similar name is no proof of what was meant.",
        shares=(
            Link(Need("address", f"{mistake.wanted}:{setting.port}"), f"It calls {setting.address} too."),
        )
        if sure
        else (),
        lacks=() if mistake.near or not sure else (Link(NAME_RESOLUTION, "It cannot resolve a name."),),
        stage="running",
    )


def _is_down(view: View, service: Service) -> bool:
    pods = pods_matching(view, service.namespace, service.spec.selector)
    return bool(pods) and not any(pod.ready for pod in pods)
