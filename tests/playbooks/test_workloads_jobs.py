"""Failed Jobs, and CronJobs that have stopped."""

import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, make, owned_by


def cron_job(schedule="0 * * * *", last=None, succeeded=None, name="export", **spec):
    status = {"lastScheduleTime": last or ago(hours=0), "lastSuccessfulTime": succeeded}
    return make("batch/v1", "CronJob", name, "shop", spec={"schedule": schedule, **spec}, status=status)


def job(name, outcome, at, owner=None):
    reason = "BackoffLimitExceeded" if outcome == "Failed" else ""
    status = {"startTime": at, "conditions": [condition(outcome, True, reason, since=at)] if outcome else []}
    if outcome == "Complete":
        status["completionTime"] = at
    metadata = {"creationTimestamp": at, "ownerReferences": owned_by(owner) if owner else []}
    return make("batch/v1", "Job", name, "shop", metadata=metadata, status=status)


def failed_pod(owner, reason="Error"):
    status = {"name": "main", "state": {"terminated": {"exitCode": 2, "reason": reason}}}
    return make(
        "v1",
        "Pod",
        f"{owner['metadata']['name']}-x",
        "shop",
        metadata={"ownerReferences": owned_by(owner)},
        status={"phase": "Failed", "containerStatuses": [status]},
    )


def test_a_log_line_is_only_ever_an_excerpt():
    failed = job("migrate", "Failed", ago(hours=1))
    logs = {("shop", "migrate-x", "main", False): "relation orders does not exist\n"}
    finding = diagnose(failed, failed_pod(failed), logs=logs).only("job-failed")

    assert finding.excerpts[0].lines == ("relation orders does not exist",)
    assert "exited with code 2" in finding.evidence[1]
    assert "orders" not in str((finding.summary, finding.evidence, finding.advice))


def test_a_one_off_that_failed_long_ago_does_not_alert():
    assert not diagnose(job("migrate", "Failed", ago(days=5))).alerts


def test_only_runs_before_a_success_are_deleted_and_for_good():
    owner = cron_job()
    outcomes = ("Failed", "Complete", "Failed", "Failed")
    found = diagnose(
        owner, [job(f"export-{n}", each, ago(hours=4 - n), owner) for n, each in enumerate(outcomes)]
    )

    assert found.alerts == ["job-failed CronJob/shop/export"]
    assert found.steps == ["delete Job/shop/export-0"]
    assert not found.plans[0].undoable


def test_another_jobs_success_proves_nothing():
    assert not diagnose(
        job("migrate-1", "Failed", ago(hours=2)), job("migrate-2", "Complete", ago(hours=1))
    ).steps


def test_a_success_counts_after_its_job_has_been_pruned():
    owner = cron_job(succeeded=ago(hours=1))
    assert diagnose(owner, job("export-1", "Failed", ago(hours=2), owner)).steps == [
        "delete Job/shop/export-1"
    ]


@pytest.mark.parametrize(("succeeded", "alerts"), [(ago(minutes=3), 0), (ago(hours=1), 1)])
def test_a_frequent_schedule_alerts_once_it_keeps_failing(succeeded, alerts):
    owner = cron_job("* * * * *", succeeded=succeeded)
    assert len(diagnose(owner, job("export-9", "Failed", ago(minutes=1), owner)).alerts) == alerts


@pytest.mark.parametrize(
    ("owner", "stalled"),
    [
        (cron_job("@hourly", ago(hours=5)), True),
        (cron_job("CRON_TZ=Asia/Tokyo 0 9 * * ?", ago(days=3, hours=12)), True),
        (cron_job("0 0 * * *", ago(hours=20)), False),  # a controller in another zone
        (cron_job("0 0 1 * *", ago(days=9)), False),
        (cron_job("@hourly", ago(hours=5), suspend=True), False),
        (cron_job("@hourly", ago(hours=5), timeZone="Mars/Olympus"), False),
        (cron_job("0 0 31 2 *", ago(days=5)), False),
        (cron_job("", ago(days=5)), False),
    ],
)
def test_two_missed_runs_are_a_stall(owner, stalled):
    assert diagnose(owner).alerts == ["cronjob-stalled CronJob/shop/export"] * stalled


def test_forbid_may_skip_runs_until_one_outstays_the_usual():
    owner = cron_job("*/5 * * * *", ago(hours=3), concurrencyPolicy="Forbid")
    running, long_run = (
        job("export-2", "", ago(hours=3), owner),
        job("export-1", "Complete", ago(hours=8), owner),
    )
    long_run["status"]["completionTime"] = ago(hours=4)

    assert "export-2 has not ended" in diagnose(owner, running).only("cronjob-stalled").summary
    assert not diagnose(owner, running, long_run).codes


def test_the_controllers_own_warning_gives_the_cause():
    owner = cron_job("* * * * *", ago(days=1))
    told = event(
        owner, "FailedNeedsStart", "Cannot determine if job needs to be started: Too many missed start time"
    )

    assert "startingDeadlineSeconds" in diagnose(owner, told).only("cronjob-stalled").advice
