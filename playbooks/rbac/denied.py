"""A workload whose calls to the API are denied."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import (
    Code,
    Excerpt,
    Finding,
    Pod,
    Ref,
    Severity,
    View,
    commands,
    earliest,
    listing,
    remedy_from,
    shorten,
)
from playbooks.rbac.advice import account_of, can_i
from playbooks.rbac.carry_over import StaleRole, carry_over
from playbooks.rbac.grants import permits
from playbooks.rbac.messages import Denial
from playbooks.rbac.renames import ServedNames, renames_in
from playbooks.rbac.sightings import RECENT, is_troubled_now
from playbooks.rbac.stale import stale_finding
from playbooks.rbac.standing import Standing, standing_denials

RBAC_DENIED = Code(
    "rbac-denied",
    about="A workload logs that the API denies its own calls, and they are still denied.",
    evidence="The denials in its log, held against its roles and, live, an access review.",
    hold=timedelta(minutes=2),
    depth=10,
)
_REPEATS = 3


def denied_findings(view: View, subject: Ref, pods: Sequence[Pod], *, slow_round: bool) -> Iterator[Finding]:
    standing = standing_denials(view, pods, slow_round=slow_round)
    if not standing:
        return
    stale, unpaired = _pair_with_stale_rules(view, standing)
    lead = standing[0].sighting
    pod, denials = lead.pod, [each.denial for each in standing]
    account = account_of(view, stale, unpaired)
    carried = [rule for each in stale for rule in each.certain_rules]
    left = [s.denial for s in standing if s in unpaired or not permits(carried, s.denial)]
    rest = [f"Still denied afterwards: {listing(left, 3)}."] if left else []
    plans = remedy_from(carry_over, view, subject, stale, *rest).plans if len(left) < len(standing) else ()
    # A new pod can start a moment before its binding is created.
    created = pod.metadata.creation_timestamp
    settled = created is None or view.held(created, RBAC_DENIED.hold)
    finding = Finding(
        code=RBAC_DENIED.name,
        subject=subject,
        severity=_severity(view, standing, explained=bool(stale)),
        title=f"{subject.name} is denied {listing(dict.fromkeys(d.resource or 'API access' for d in denials), 2)}",
        summary=f"{subject} may not {listing(dict.fromkeys(map(str, denials)), 2)}. {account.cause}",
        since=earliest(each.sighting.first for each in standing),
        hold=timedelta(0) if settled else RBAC_DENIED.hold,
        evidence=(*account.evidence, *dict.fromkeys(_verdict(view, each) for each in standing)),
        excerpts=(
            Excerpt(
                pod.namespace,
                f"{pod.name} log",
                tuple(shorten(each.sighting.line, 600) for each in standing[:3]),
            ),
        ),
        commands=(commands.logs(view, pod, lead.container, previous=lead.previous), can_i(view, denials[0])),
        advice=account.advice,
        plans=plans,
        no_fix="" if plans else account.no_fix,
    )
    yield finding
    for each in stale if finding.severity != "info" else ():
        shared = {"since": finding.since, "hold": finding.hold, "plans": (), "no_fix": ""}
        yield replace(stale_finding(view, each), severity="warning", blames=(subject,), **shared)


def _pair_with_stale_rules(
    view: View, standing: Sequence[Standing]
) -> tuple[list[StaleRole], list[Standing]]:
    """The roles that would allow a denied call but for a name, and the calls that none would.

    The log only picks the role. What is carried over comes from the role's own rules.
    """
    served = ServedNames(view)
    stale: dict[Ref, StaleRole] = {}
    unpaired = []
    for each in standing:
        paired = False
        for grant in each.grants:
            if grant.role is None or not grant.reaches(each.denial):
                continue
            renames = renames_in(view, grant.role, served, denied=True)
            if permits((rename.new_rule for rename in renames), each.denial):
                bindings = [other.binding for other in each.grants if other.role is grant.role]
                stale[grant.role.ref] = StaleRole(grant.role, renames, bindings)
                paired = True
        if not paired:
            unpaired.append(each)
    return [stale[ref] for ref in sorted(stale)], unpaired


def _severity(view: View, standing: Sequence[Standing], *, explained: bool) -> Severity:
    """An alert becomes the root of the workload's other findings, so a passing denial must not be one."""
    sightings = [each.sighting for each in standing]
    pod = sightings[0].pod
    ends = [status.state.terminated or status.last_state.terminated for status in pod.statuses]
    starved = [end for end in ends if end and end.reason == "OOMKilled"]
    if is_troubled_now(view, pod) and all(_records_event(s.denial) for s in sightings):
        return "info"  # a client drops an event that is refused, and goes on
    if any(not pod.ready or view.within(end.finished_at, RECENT) for end in starved):
        return "info"
    waits_on_it = not pod.ready and any(s.at_end and not s.previous for s in sightings)
    goes_on = any((s.retried or s.requeued) and s.last == s.log_end for s in sightings)
    if explained or waits_on_it or goes_on or any(s.ended_run for s in sightings):
        return "warning"
    return "warning" if sum(sighting.times for sighting in sightings) >= _REPEATS else "info"


def _records_event(denial: Denial) -> bool:
    return denial.resource == "events" and denial.verb in ("create", "patch", "update")


def _verdict(view: View, standing: Standing) -> str:
    if not standing.confirmed:
        basis = "by its log alone"
    else:
        basis = "confirmed against the cluster" if view.can_check_now else "no role in the dump allows it"
    return f"{standing.denial.user} may not {standing.denial} ({basis})"
