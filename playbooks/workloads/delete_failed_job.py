"""Deletes a CronJob's failed run, once a later run has succeeded."""

from bot.playbook import CRON_JOB, JOB, Fix, Job, Plan, View, Write, delete
from playbooks.workloads.runs import began, ended, has_succeeded, runs_of

DELETE_FAILED_JOB = Fix(
    "delete-failed-job",
    about="Deletes a CronJob's failed Job, with its pods, once a later run has succeeded.",
    writes=(Write("delete", JOB, undoable=False),),
)


def later_success(view: View, job: Job) -> str:
    """What shows that the same work has since succeeded. Only a shared CronJob proves it to be the same."""
    owner, started, failed = job.controller, began(job), ended(job)
    if owner is None or owner.kind_id != CRON_JOB.id or started is None or failed is None:
        return ""
    successes = [run for run in runs_of(view, owner) if has_succeeded(run)]
    if later := [run for run in successes if (began(run) or started) > started]:
        return f"The later Job {later[-1].name} succeeded"
    # Its history limit may keep no successful Job at all.
    cron_job = view.get(CRON_JOB, owner.name, owner.namespace)
    last = cron_job.status.last_successful_time if cron_job and not successes else None
    return f"CronJob {owner.name} records a later success" if last and last > failed else ""


def delete_failed_job(view: View, job: Job) -> Plan:
    # Whoever manages the CronJob, nothing makes a past run again, so there is no manager to defer to.
    lost = "its pods and their logs go with it, and creating the Job again would run it again"
    return Plan(
        DELETE_FAILED_JOB.id,
        f"Delete the failed Job {job.name}",
        job.ref,
        (delete(job, irreversible=lost),),
        if_ineffective="See which controller's finalizer holds the Job, and why that has not finished.",
        losses=(f"Job {job.name} is deleted for good, with its pods and their logs.",),
        owed=("a dry run of the deletion",),
    )
