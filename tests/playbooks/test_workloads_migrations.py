"""A rollback warns of the data that the release may have migrated."""

import pytest

from bot.model.kinds import CRON_JOB, JOB
from tests.playbooks.test_workloads_rollouts import NEW, NO_TAG, OLD, rollout
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, make, owned_by

TOOL = "registry.example.com/tools:7"
HELM = {"helm.sh/hook": "pre-install,pre-upgrade"}
OURS, THEIRS = ({"app.kubernetes.io/instance": name} for name in ("store", "wiki"))
NIGHTLY = owned_by(make("batch/v1", CRON_JOB.resource.kind, "report", "shop"))


def job(name, image=TOOL, minutes=32, outcome="Complete", **metadata):
    """The rollout began 30 minutes ago."""
    then = ago(minutes=minutes)
    status = {"startTime": then, "completionTime": then, "conditions": [condition(outcome, True, since=then)]}
    spec = {"template": {"spec": {"containers": [{"name": "main", "image": image}]}}}
    return make(
        "batch/v1", "Job", name, "shop", metadata=metadata, spec=spec, status=status if outcome else {}
    )


def rollback(*others, **more):
    (plan,) = diagnose(rollout(NO_TAG, labels=OURS), *others, **more).plans
    return plan


@pytest.mark.parametrize(
    "ran",
    [
        job("prepare", annotations=HELM, labels=OURS),
        job("web-prepare", annotations={"argocd.argoproj.io/hook": "PreSync"}),
        job("release-42", NEW["image"]),
        job("release-42", NEW["image"], minutes=300),
        job("release-42", "registry.example.com/flyway:10", minutes=25),
        job("db-upgrade", outcome="Failed"),
    ],
    ids=["Helm", "Argo CD", "new image", "hours ahead", "a migration tool", "failed part-way"],
)
def test_a_job_of_the_release_makes_the_rollback_high_risk(ran):
    plan = rollback(ran)

    assert plan.risk == "high"
    assert f"Job {ran['metadata']['name']}, which may have migrated" in str(plan.notes)
    assert "migrated data" in plan.losses[0]


@pytest.mark.parametrize(
    "other",
    [
        job("prepare", annotations=HELM, labels=THEIRS),
        job("wiki-migrate", labels=THEIRS),
        job("web-smoke", annotations={"helm.sh/hook": "test"}, labels=OURS),
        job("web-migrate", minutes=600),
        job("web-migrate", OLD["image"]),
        job("web-migrate", outcome=""),
        job("report-1", NEW["image"], ownerReferences=NIGHTLY),
        job("backup"),
    ],
    ids=[
        "another's hook",
        "another's migration",
        "a test",
        "long ago",
        "old image",
        "not run",
        "cron",
        "other",
    ],
)
def test_other_jobs_leave_the_plan_as_it_was(other):
    plan = rollback(other)
    assert (plan.risk, plan.losses, plan.hash) == ("low", (), rollback().hash)


def test_an_init_container_that_migrated_is_named_without_its_command():
    objects = rollout(NO_TAG)
    init = {
        "name": "prepare",
        "image": TOOL,
        "command": ["sh", "-c", "PASSWORD=hunter2 alembic upgrade head"],
    }
    for spec in (
        objects[0]["spec"]["template"]["spec"],
        objects[-2]["spec"]["template"]["spec"],
        objects[-1]["spec"],
    ):
        spec["initContainers"] = [init]
    done = {"name": "prepare", "ready": True, "state": {"terminated": {"exitCode": 0}}}
    objects[-1]["status"]["initContainerStatuses"] = [done]

    (plan,) = diagnose(objects).plans
    assert "init container prepare" in str(plan.notes)
    assert "hunter2" not in str((plan.notes, plan.losses))
    assert (plan.risk, len(plan.losses)) == ("high", 1)


def test_jobs_that_cannot_be_seen_are_not_known_to_be_harmless():
    assert (rollback(live=True, blind=[JOB]).risk, rollback(live=True).risk) == ("high", "low")
    assert "whether a Job migrated its data" in rollback().owed
