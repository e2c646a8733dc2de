"""A workload that somebody scaled to zero while its Service is needed."""

import re
from collections.abc import Sequence
from typing import Any

from bot.playbook import (
    CRON_JOB,
    NAMESPACE,
    Code,
    Finding,
    Kind,
    Link,
    ManagedObject,
    View,
    Workload,
    commands,
    define,
    working,
)
from playbooks.common.scalers import AUTOSCALER, SCALED_OBJECT, aimed_at, wakes_on_demand
from playbooks.traffic.demand import Demand
from playbooks.traffic.signs import HOLD, start_among

SCALED_TO_ZERO = Code(
    "workload-scaled-to-zero",
    about="A workload is scaled to zero while a route or a failing client needs it. An autoscaler's, an operator's "
    "or a schedule's zero is no fault.",
    evidence="Its Service, what needs that, and who set the replicas where the object tells.",
    hold=HOLD,
    depth=14,
)

_SLEEP_SCHEDULE = define("kube-green.com/v1alpha1", "SleepInfo", ManagedObject, add_on=True)
SCALER_KINDS: tuple[Kind[Any], ...] = (AUTOSCALER, SCALED_OBJECT, _SLEEP_SCHEDULE)

# In the key of a label or an annotation, or in a field manager's name. Whatever scales down notes the way back.
_AUTOMATIC = re.compile(
    r"keda|knative|idling|idled|downscal|kube-green|sablier|sleep|snorlax|hibernat|osiris|elasti\b|faas|flagger"
    r"|uptime$|downtime|scale.?(?:to.?)?(?:zero|down)|(?:original|previous|prev|last|saved).?(?:replica|scale)"
    r"|schedule(?!r)|maintenance",
    re.IGNORECASE,
)
_SCALING_JOB = re.compile(r"scale|sleep|wake|shutdown|hibernat")


def check(view: View, workloads: Sequence[Workload], demand: Demand) -> Finding | None:
    if not demand or any(_is_automatic(view, each, demand) for each in workloads):
        return None
    workload, service = workloads[0], demand.service
    scalers = [each.manager for each in workload.metadata.managed_fields if each.subresource == "scale"]
    return Finding(
        code=SCALED_TO_ZERO.name,
        subject=workload.ref,
        severity="warning",
        title=f"{workload.name} is scaled to zero, and still needed",
        summary=f"{workload.ref} is scaled to zero, so {service.ref} has no endpoints.{demand.consequence}",
        since=start_among(view, workload),
        evidence=(
            "It asks for 0 replicas, and no autoscaler or schedule is seen that would bring it back",
            *(f"Its replicas were set by {manager}" for manager in scalers[:1]),
            *(f"{each.ref} does not scale up from zero" for each in aimed_at(view, AUTOSCALER, workload)),
            f"{service.ref} selects it",
            *demand.evidence,
        ),
        excerpts=demand.excerpts,
        commands=(commands.describe(view, workload.ref), commands.describe(view, service.ref)),
        advice="Ask why it was stopped before you scale it up: a restore or a migration may depend on that. "
        "If it is retired, retire what still uses it too.",
        no_fix="Somebody chose this, and the bot cannot know why.",
        denies=(Link(working(service.ref), f"{service.ref} has no pods but those of {workload.ref}."),),
    )


def _is_automatic(view: View, workload: Workload, demand: Demand) -> bool:
    home = workload.namespace
    marked = (workload, demand.service, view.get(NAMESPACE, home), *(each.route for each in demand.targets))
    marks = [key for each in marked if each for key in (*each.metadata.annotations, *each.metadata.labels)]
    marks += [each.manager for each in workload.metadata.managed_fields]
    return bool(
        workload.controller
        or view.fails_to_see(AUTOSCALER, home)
        or any(map(_AUTOMATIC.search, marks))
        or wakes_on_demand(view, workload)
        or view.list(_SLEEP_SCHEDULE, home)
        or any(_SCALING_JOB.search(job.name) and not job.spec.suspend for job in view.list(CRON_JOB, home))
    )
