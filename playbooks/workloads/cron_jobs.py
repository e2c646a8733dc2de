"""CronJobs that no longer start runs."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    CRON_JOB,
    EVENT,
    JOB,
    Code,
    CronJob,
    Finding,
    Job,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    latest,
)
from playbooks.common.backends_calls import WEBHOOK_KINDS, failed_webhooks, webhook_owners
from playbooks.workloads import reporting
from playbooks.workloads.runs import began, ended, has_failed, has_succeeded, runs_of
from playbooks.workloads.schedules import next_run

CRONJOB_STALLED = Code(
    "cronjob-stalled",
    about="A CronJob that is not suspended has missed two runs in a row.",
    evidence="Its schedule against its last run, a run that never ends, and the controller's warnings.",
    hold=timedelta(minutes=15),
    depth=78,
)

_LONG_RUN = timedelta(hours=1)
_SHORTEST_DEADLINE = 10  # seconds; the controller may not look more often


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    cron_job = view.get(CRON_JOB, ref.name, ref.namespace)
    if cron_job is None or cron_job.spec.suspend or cron_job.deleting:
        return
    status, runs, events = cron_job.status, runs_of(view, ref), reporting.warnings(view, cron_job)
    if not (status.last_schedule_time or events or view.omits_nothing):
        return  # a dump may have left the status out
    moments = (cron_job.metadata.creation_timestamp, status.last_schedule_time, status.last_successful_time)
    last = latest([*moments, *map(began, runs), *map(ended, runs)])
    # One miss can be an edited schedule, or a controller in another time zone.
    second_miss = next_run(cron_job, next_run(cron_job, last))
    if not view.older_than(second_miss, timedelta(0)) or reporting.being_removed(view, ref.namespace):
        return
    unfinished = [run for run in runs if not has_failed(run) and not has_succeeded(run)]
    blocking = unfinished[0] if unfinished and cron_job.spec.concurrency_policy == "Forbid" else None
    if blocking and not _outstays(view, blocking, runs):
        return
    warning = events[0].message if events else ""
    why, advice = _cause(cron_job, blocking, warning)
    scheduled = status.last_schedule_time
    yield Finding(
        code=CRONJOB_STALLED.name,
        subject=ref,
        severity="warning",
        title=f"CronJob {ref.name} has stopped running",
        summary=f"{ref} misses its runs: {why}.",
        since=second_miss,
        evidence=(
            *([reporting.quoted(warning)] if warning else []),
            f"Schedule: {cron_job.spec.schedule} {cron_job.spec.time_zone or ''}".strip(),
            f"Last scheduled for {scheduled:%Y-%m-%d %H:%M %Z}"
            if scheduled
            else "It has never been scheduled",
        ),
        commands=(commands.describe(view, blocking.ref if blocking else ref),),
        advice=advice,
        no_fix="Only its owner knows whether a run is safe to stop, or to start late.",
        blames=tuple(owner.ref for name in failed_webhooks(warning) for owner in webhook_owners(view, name)),
    )


def _outstays(view: View, job: Job, runs: Sequence[Job]) -> bool:
    """Skipping runs while a long one works is what Forbid is for."""
    spans = [
        end - start for run in runs if has_succeeded(run) and (start := began(run)) and (end := ended(run))
    ]
    usual = max(spans, default=timedelta(0))
    return view.held(began(job), _LONG_RUN) and view.older_than(began(job), 2 * usual)


def _cause(cron_job: CronJob, blocking: Job | None, warning: str) -> tuple[str, str]:
    deadline = cron_job.spec.starting_deadline_seconds
    if blocking:
        return (
            f"Job {blocking.name} has not ended, and concurrencyPolicy is Forbid",
            "See whether that Job hangs or still works. Delete it only if it is safe to stop part-way; a missed "
            "run may then start at once. An activeDeadlineSeconds well above its longest run ends future hangs.",
        )
    if "Error creating job" in warning:
        return "the API server refuses its Jobs", "Start from the API server's message."
    if "too many missed start time" in warning.lower():
        return (
            "the controller gave up after more than 100 missed starts",
            "Set startingDeadlineSeconds, so that the controller counts only recent misses. "
            "The last missed run may then start at once.",
        )
    if deadline is not None and deadline < _SHORTEST_DEADLINE:
        return (
            f"a startingDeadlineSeconds of {deadline} is too short to meet",
            "Raise it to a minute or more.",
        )
    return (
        "the controller has started no Job for it",
        "If it was just resumed, wait for its next run. Otherwise check the controller manager and its clock.",
    )


CRON_JOBS = Playbook(
    "cronjobs",
    codes=(CRONJOB_STALLED,),
    triggers=(Trigger(CRON_JOB, lambda cron_job: None if cron_job.spec.suspend else cron_job.ref),),
    diagnose=_diagnose,
    reads=(JOB, EVENT, *WEBHOOK_KINDS),
)
