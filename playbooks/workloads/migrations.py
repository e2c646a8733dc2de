"""Signs that a release changed its data, which a rollback would leave as it is."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from bot.playbook import CRON_JOB, JOB, Job, PodSpec, View, Workload, earliest
from playbooks.workloads.outside_faults import failing_logs
from playbooks.workloads.pull_causes import repository_of
from playbooks.workloads.revision_faults import Spec
from playbooks.workloads.revisions import Revision, steady
from playbooks.workloads.runs import began, ended, has_failed, has_succeeded

_MIGRATES = re.compile(
    r"migrat|flyway|liquibase|alembic|\bgoose\b|sqitch|dbmate|schema(?!.registry)"
    r"|\b(?:db|database)\W?(?:upgrade|update|sync|init|setup|prepare|push)|\b(?:upgrade|update|init|setup)\W?(?:db|database)\b",
    re.IGNORECASE,
)
_LOGGED = re.compile(r"\bmigrat(?:ions?|ing|ed)\b|flyway|liquibase|alembic", re.IGNORECASE)
_ONLY_ADVICE = re.compile(r"deprecat|guide|https?://", re.IGNORECASE)
_HOOKS = {
    "helm.sh/hook": ("Helm", re.compile(r"(?:pre|post)-(?:upgrade|install)")),
    "argocd.argoproj.io/hook": ("Argo CD", re.compile(r"Sync\b")),
}
# The widest first: one release's web and migration differ by name, and share an instance.
_OWNER_LABELS = (
    *("app.kubernetes.io/instance", "argocd.argoproj.io/instance", "release"),
    *("app.kubernetes.io/part-of", "app.kubernetes.io/name", "app"),
)
_BEFORE_THE_ROLLOUT = timedelta(hours=1)


def migrations(
    view: View, deployment: Workload, undone: Sequence[Revision], good: Revision, spec: Spec
) -> list[str]:
    """What has run that may have migrated data. `undone` are the revisions after `good`, the newest first."""
    return [
        *_jobs(view, deployment, undone, good),
        *(list(_containers(undone[0], spec)) or _logs(view, undone[0])),
    ]


def _jobs(view: View, deployment: Workload, undone: Sequence[Revision], good: Revision) -> Iterator[str]:
    old = _images(good.replica_set.template.spec)
    later = {image for revision in undone for image in _images(revision.replica_set.template.spec)}
    rollout = earliest(revision.replica_set.metadata.creation_timestamp for revision in undone)
    for job in view.list(JOB, deployment.namespace):
        images, status = _images(job.template.spec), job.status
        if not (status.active or status.failed or status.succeeded or has_succeeded(job) or has_failed(job)):
            continue
        if _ended_before(job, good.replica_set.metadata.creation_timestamp) or images & (old - later):
            continue  # it belongs to the release that comes back
        named, hook = _named_as_migration(job), _hook(job)
        if not named and job.controller and job.controller.kind_id == CRON_JOB.id:
            continue
        near = not _ended_before(job, rollout and rollout - _BEFORE_THE_ROLLOUT)
        related = _related(job, deployment)
        if images & (later - old) or (near and ((hook and related) or (named and related is not False))):
            yield f"{hook} hook Job {job.name}" if hook else f"Job {job.name}"


def _containers(revision: Revision, spec: Spec) -> Iterator[str]:
    statuses = [status for pod in revision.pods for status in pod.statuses]
    ran = {
        each.name for each in statuses if each.restart_count or each.state.running or each.state.terminated
    }
    for key, role in (("initContainers", "init container"), ("containers", "container")):
        for container in spec.get(key, ()):
            words = [*container.get("command", ()), *container.get("args", ())]
            if key == "initContainers":
                words += [container.get("name"), container.get("image")]
            if container.get("name") in ran and _MIGRATES.search(" ".join(map(str, words))):
                yield f"{role} {container['name']}"


def _logs(view: View, revision: Revision) -> list[str]:
    """Having nothing to migrate counts too: after a restart, the log of the run that did it is gone."""
    pods = [pod for pod in revision.pods if not steady(view, pod)][:1]
    lines = (line for pod in pods for log in failing_logs(view, pod) for line in log)
    logged = any(_LOGGED.search(line) and not _ONLY_ADVICE.search(line) for line in lines)
    return ["a migration step at its start"] if logged else []


def _images(spec: PodSpec) -> set[str]:
    return {container.image for container in spec.init_containers + spec.containers}


def _ended_before(job: Job, moment: datetime | None) -> bool:
    end = (ended(job) or began(job)) if not job.status.active else None
    return bool(end and moment and end < moment)


def _named_as_migration(job: Job) -> bool:
    spec = job.template.spec
    names = [job.name, *(each.name for each in spec.init_containers + spec.containers), *_images(spec)]
    return bool(_MIGRATES.search(" ".join([*names, *job.metadata.labels.values()])))


def _hook(job: Job) -> str:
    annotations = job.metadata.annotations
    return next((tool for key, (tool, when) in _HOOKS.items() if when.search(annotations.get(key, ""))), "")


def _related(job: Job, deployment: Workload) -> bool | None:
    """Whether they belong to one application. None if nothing tells."""
    theirs, ours = ({repository_of(i) for i in _images(each.template.spec)} for each in (job, deployment))
    if theirs & ours or f"-{deployment.name}-" in f"-{job.name}-":
        return True
    of_job, of_deployment = _owners(job), _owners(deployment)
    for key in of_job:
        if key in of_deployment:
            one, other = f"-{of_job[key]}-", f"-{of_deployment[key]}-"
            if one in other or other in one:
                return True
            # A Job's own name, such as `app: db-migrate`, does not make it another application's.
            return None if _MIGRATES.search(one) else False
    return True if job.name.split("-")[0] == deployment.name.split("-")[0] else None


def _owners(obj: Job | Workload) -> dict[str, str]:
    labels, annotations = {**obj.template.metadata.labels, **obj.metadata.labels}, obj.metadata.annotations
    marks = {
        "argocd": annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0],
        "helm": annotations.get("meta.helm.sh/release-name", ""),
        **{key: labels.get(key, "") for key in _OWNER_LABELS},
    }
    return {key: value for key, value in marks.items() if value}
