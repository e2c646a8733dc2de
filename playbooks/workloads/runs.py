"""The Jobs of one CronJob, in order."""

from datetime import datetime

from bot.playbook import JOBS_BY_OWNER, Job, Ref, View


def runs_of(view: View, cron_job: Ref) -> list[Job]:
    """Oldest first."""
    jobs = view.lookup(JOBS_BY_OWNER, cron_job, cron_job.namespace)
    return sorted(jobs, key=lambda job: moment.timestamp() if (moment := began(job)) else 0)


def has_failed(job: Job) -> bool:
    return job.status.condition("Failed").true


def has_succeeded(job: Job) -> bool:
    return job.status.condition("Complete").true


def began(job: Job) -> datetime | None:
    return job.status.start_time or job.metadata.creation_timestamp


def ended(job: Job) -> datetime | None:
    if has_failed(job):
        return job.status.condition("Failed").last_transition_time or began(job)
    return job.status.completion_time
