"""Jobs that have failed for good."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from bot.playbook import (
    CRON_JOB,
    EVENT,
    JOB,
    NODE,
    WORKLOAD_KINDS,
    Code,
    CronJob,
    Excerpt,
    Finding,
    Job,
    Playbook,
    Pod,
    Ref,
    Terminated,
    Trigger,
    Unknown,
    View,
    commands,
    count,
    earliest,
    latest,
    pods_of,
    top_owner,
)
from playbooks.workloads import reporting
from playbooks.workloads.delete_failed_job import DELETE_FAILED_JOB, delete_failed_job, later_success
from playbooks.workloads.runs import ended, has_failed, has_succeeded, runs_of
from playbooks.workloads.schedules import next_run

JOB_FAILED = Code(
    "job-failed",
    about="A Job has failed for good. Once a later run has succeeded, it is only a note for the digest.",
    evidence="The Job's Failed condition, how its last pod ended, and the end of that pod's log.",
    hold=timedelta(minutes=10),  # time for the next run of a frequent schedule to succeed
    depth=75,
)

_NEWS = timedelta(days=1)
_LOG_LINES = 8
_RUN_AGAIN = "Before running it again, check that the part that it already did is safe to repeat."

Ending = tuple[Pod, str, Terminated]


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    job = view.get(JOB, ref.name, ref.namespace)
    if job is None or not has_failed(job) or job.deleting or reporting.being_removed(view, ref.namespace):
        return
    subject = top_owner(view, ref)
    if success := later_success(view, job):
        yield _superseded(view, job, success)
    elif subject == ref or job.name == [run.name for run in runs_of(view, subject) if has_failed(run)][-1]:
        yield _failure(view, subject, job)


def _superseded(view: View, job: Job, success: str) -> Finding:
    return Finding(
        code=JOB_FAILED.name,
        subject=job.ref,
        severity="info",
        title=f"The failed Job {job.name} is left over",
        summary=f"{job.ref} failed, but a later run has succeeded.",
        since=ended(job),
        hold=timedelta(0),
        evidence=(success, _verdict(job)),
        commands=(commands.describe(view, job.ref),),
        advice="Delete it once nobody needs its logs, or the work that it left undone. "
        "Until then, monitoring keeps counting it as failed.",
        plans=(delete_failed_job(view, job),),
    )


def _failure(view: View, subject: Ref, job: Job) -> Finding:
    cron_job = view.get(CRON_JOB, subject.name, subject.namespace) if subject != job.ref else None
    # Nobody is woken for a one-off that failed long ago, or for a schedule that its owner has stopped.
    settled = cron_job.spec.suspend if cron_job else view.older_than(ended(job), _NEWS)
    pods = pods_of(view, job.ref)
    ending = _last_ending(pods)
    owners = [owner.ref(job.namespace) for owner in job.metadata.owner_references if subject == job.ref]
    return Finding(
        code=JOB_FAILED.name,
        subject=subject,
        severity="info" if settled else "warning",
        title=f"{subject.kind} {subject.name} failed",
        summary=f"{subject} has failed." if subject == job.ref else f"The last run of {subject} failed.",
        since=_failing_since(view, cron_job) if cron_job else ended(job),
        hold=timedelta(0) if settled else reporting.hold_for(view, subject),
        evidence=(_verdict(job), *_how_it_ended(view, job, pods, ending)),
        excerpts=_last_words(view, ending) if ending and not settled else (),
        commands=(*([commands.logs(view, *ending[:2])] if ending else []), commands.describe(view, job.ref)),
        advice=_advice(job, ending),
        no_fix="Running it again could repeat half-done work, and deleting it would lose the evidence.",
        blames=() if settled else (*reporting.silent_nodes(view, pods), *owners),
    )


def _failing_since(view: View, cron_job: CronJob) -> datetime | None:
    """Only the last failed Job is kept by default, so the schedule tells when the first one was due."""
    runs = runs_of(view, cron_job.ref)
    good = latest([cron_job.status.last_successful_time, *(ended(run) for run in runs if has_succeeded(run))])
    failures = [moment for run in runs if has_failed(run) and (moment := ended(run))]
    streak = [moment for moment in failures if good is None or moment > good] or failures
    return earliest([*streak, next_run(cron_job, good or cron_job.metadata.creation_timestamp)])


def _verdict(job: Job) -> str:
    failed = job.status.condition("Failed")
    return reporting.quoted(": ".join(filter(None, (f"Job {job.name}", failed.reason, failed.message))))


def _last_ending(pods: Sequence[Pod]) -> Ending | None:
    endings = [
        (pod, status.name, end)
        for pod in pods
        for status in pod.statuses
        if (end := status.state.terminated) and end.exit_code
    ]
    return max(endings, key=lambda each: at.timestamp() if (at := each[2].finished_at) else 0, default=None)


def _how_it_ended(view: View, job: Job, pods: Sequence[Pod], ending: Ending | None) -> Iterator[str]:
    if ending:
        pod, container, end = ending
        reason = f" ({end.reason})" if end.reason else ""
        yield f"Container {container} of pod {pod.name} exited with code {end.exit_code}{reason}"
    if stopped := next((pod.status for pod in pods if pod.status.reason), None):
        yield reporting.quoted(f"{stopped.reason}: {stopped.message}")
    yield from (
        reporting.quoted(event.message) for event in reporting.warnings(view, job, "FailedCreate")[:1]
    )
    if job.status.failed:
        yield f"{count(job.status.failed, 'pod')} failed"


def _last_words(view: View, ending: Ending) -> tuple[Excerpt, ...]:
    pod, container, end = ending
    log = view.logs(pod, container)
    lines = end.message.splitlines() if isinstance(log, Unknown) else [line.text for line in log]
    tail = tuple(reporting.quoted(line) for line in lines if line.strip())[-_LOG_LINES:]
    return (Excerpt(pod.namespace, f"{pod.name}/{container}", tail),)


def _advice(job: Job, ending: Ending | None) -> str:
    if ending and ending[2].reason == "OOMKilled":
        return f"It ran out of memory. Raise its memory limit. {_RUN_AGAIN}"
    if job.status.condition("Failed").reason == "DeadlineExceeded":
        return "It outran activeDeadlineSeconds. See whether its pod was slow or never started."
    if ending is None:
        return (
            "No failed pod is left to read. With restartPolicy: Never, the next run keeps its pods and logs."
        )
    return f"Read the last pod's log, and mend the cause. {_RUN_AGAIN}"


JOBS = Playbook(
    "jobs",
    codes=(JOB_FAILED,),
    triggers=(Trigger(JOB, lambda job: job.ref if has_failed(job) else None),),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
    checks=("logs",),
    fixes=(DELETE_FAILED_JOB,),
)
