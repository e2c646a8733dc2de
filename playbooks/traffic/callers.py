"""Follows the addresses that a workload calls: one may be wrong, or lead to a Service that is at fault."""

from collections.abc import Iterator

from bot.playbook import (
    DEPLOYMENT,
    NAMESPACE,
    POD,
    SERVICE,
    STATEFUL_SET,
    Code,
    Finding,
    Link,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    parent_of,
    pods_of,
    top_owner,
    troubled,
    working,
)
from playbooks.traffic import wrong_addresses
from playbooks.traffic.addresses import is_own, mistake_in, named_by
from playbooks.traffic.calls import Log, failing_container, settings_of
from playbooks.traffic.demand import Caller
from playbooks.traffic.services import CODES, SERVICE_KINDS, fault_of
from playbooks.traffic.settings import Setting
from playbooks.traffic.signs import HOLD, is_leaving
from playbooks.traffic.wrong_addresses import UNKNOWN_ADDRESS, WRONG_ADDRESS

CUT_OFF = Code(
    "service-caller-cut-off",
    about="A workload fails to call a Service that is at fault. Always an effect.",
    evidence="The setting or the log line that names the Service.",
    hold=HOLD,
    depth=24,
)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    if ref.kind_id != NAMESPACE.id:
        workload = top_owner(view, ref)
        failing = [pod for pod in pods_of(view, workload) if failing_container(pod)]
        # Most pods are unready only while they start, and are not worth a request.
        if pod := next((each for each in failing if _has_had_time(view, each)), None):
            yield from _follow(view, workload, pod)
    elif not view.can_check_now:
        # The cache holds no settings. A dump gives them for nothing, so there ready workloads are read too.
        for each in (*view.list(DEPLOYMENT, ref.name), *view.list(STATEFUL_SET, ref.name)):
            if ready := next((pod for pod in pods_of(view, each.ref) if pod.ready), None):
                yield from _follow(view, each.ref, ready)


def _has_had_time(view: View, pod: Pod) -> bool:
    since = pod.status.condition("Ready").last_transition_time or pod.metadata.creation_timestamp
    runs = (each.state.running for each in pod.statuses if each.restart_count)
    just_restarted = any(not (run and view.older_than(run.started_at, HOLD)) for run in runs)
    return just_restarted or since is None or view.held(since, HOLD / 5)


def _follow(view: View, workload: Ref, pod: Pod) -> Iterator[Finding]:
    if is_leaving(view, pod):
        return
    log, settings = Log(view, pod), settings_of(view, workload)
    wrong = [
        finding
        for setting in settings
        if (mistake := mistake_in(view, setting, pod.namespace))
        and (finding := wrong_addresses.check(view, workload, log, setting, mistake))
    ]
    yield from sorted(wrong, key=lambda each: (each.code != WRONG_ADDRESS.name, not each.excerpts))[:1]
    # What comes from a ConfigMap or a Secret shows only in the log.
    logged = [Setting("", each.host, each.port) for each in log.failures.addresses]
    for setting in (*logged, *settings):
        ref = named_by(view, setting.host, pod.namespace)
        service = view.get(SERVICE, ref.name, ref.namespace) if ref else None
        if service is None or is_own(service.spec.selector, service.namespace, pod):
            continue
        excerpts = log.about(setting.host, service.spec.cluster_ip.replace("None", ""))
        if excerpts or (not pod.ready and log.leaves_open):
            how = (
                f"calls {setting.address}, by {setting.name}, and fails"
                if setting.name
                else f"cannot reach {setting.address}, says its log"
            )
            caller = Caller(workload, setting.port, f"{workload} {how}", excerpts)
            if (fault := fault_of(view, service, caller)) and caller.how in fault.evidence:
                yield from (fault, _cut_off(caller, service.ref, fault))


def _cut_off(caller: Caller, service: Ref, fault: Finding) -> Finding:
    """Each caller says so itself, since the Service's finding tells of only one."""
    return Finding(
        code=CUT_OFF.name,
        subject=caller.workload,
        severity="warning",
        title=f"{caller.workload.name} cannot reach Service {service.name}",
        summary=f"{caller.workload} cannot reach {service}.",
        since=fault.since,
        evidence=(caller.how,),
        excerpts=caller.excerpts,
        advice=f"Mend {fault.subject} first.",
        lacks=(Link(working(fault.subject), f"It calls {service}."),),
        stage="running",
    )


PLAYBOOK = Playbook(
    "service-callers",
    (WRONG_ADDRESS, UNKNOWN_ADDRESS, CUT_OFF, *CODES),
    (
        Trigger(POD, lambda pod: parent_of(pod) if failing_container(pod) else None, only=troubled),
        Trigger(SERVICE, lambda service: NAMESPACE.ref(service.namespace)),
    ),
    _diagnose,
    reads=SERVICE_KINDS,
    checks=("logs",),
)
