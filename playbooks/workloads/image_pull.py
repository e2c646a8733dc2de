"""Containers whose image cannot be pulled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.playbook import (
    DEPLOYMENT,
    NODE,
    Code,
    Finding,
    Link,
    Pod,
    Ref,
    View,
    commands,
    earliest,
    external,
    working,
)
from playbooks.workloads import pull_causes, reporting
from playbooks.workloads.pull_causes import PullFailure, cause_in, registry_of

IMAGE_PULL = Code(
    "image-pull",
    about="An image cannot be pulled: no such tag, no credentials, a rate limit, or a registry that is down.",
    evidence="The container's waiting state, and the registry's answer in the pod's status or events.",
    depth=15,
)

PULL_REASONS = (
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)
_OPENSHIFT_REGISTRY = "image-registry.openshift-image-registry.svc"
_BARE_BACK_OFF = re.compile(r'(Back-off pulling image "[^"]*")?')


@dataclass(frozen=True)
class FailedPull:
    pod: Pod
    container: str
    image: str
    cause: PullFailure
    message: str

    @property
    def served_by(self) -> tuple[Ref, ...]:
        """The registry's own workload, where that is in the cluster and may be at fault."""
        inside = self.cause is pull_causes.REGISTRY_DOWN and self.image.startswith(_OPENSHIFT_REGISTRY)
        return (DEPLOYMENT.ref("image-registry", "openshift-image-registry"),) if inside else ()


def failed_pulls(view: View, pod: Pod) -> list[FailedPull]:
    return [_explained(view, pod, *waiting) for waiting in reporting.waiting_in(pod, PULL_REASONS)]


def _explained(view: View, pod: Pod, name: str, reason: str, message: str) -> FailedPull:
    container = pod.spec.container(name)
    image = container.image if container else ""
    # While it backs off, an older kubelet keeps the registry's answer only in an event.
    answers = [
        event.message
        for event in reporting.warnings(view, pod, "Failed", "InspectFailed")
        if f'"{image}"' in event.message
    ]
    if not _BARE_BACK_OFF.fullmatch(message):
        answers.insert(0, message)
    for answer in (*answers, reason):
        if cause := cause_in(answer):
            return FailedPull(pod, name, image, cause, answer)
    if answers:
        return FailedPull(pod, name, image, pull_causes.UNRECOGNISED, answers[0])
    return FailedPull(pod, name, image, pull_causes.UNEXPLAINED, message or reason)


def image_pull_finding(view: View, subject: Ref, pulls: Sequence[FailedPull]) -> Finding:
    pulls = sorted(pulls, key=lambda pull: (pull.cause is pull_causes.UNEXPLAINED, pull.image))
    lead, pods = pulls[0], [pull.pod for pull in pulls]
    per_image = {pull.image: pull for pull in reversed(pulls)}
    secrets = reporting.warnings(view, lead.pod, "FailedToRetrieveImagePullSecret")
    return Finding(
        code=IMAGE_PULL.name,
        subject=subject,
        severity=reporting.severity_of(view, subject),
        title=f"{subject.name} cannot pull its image",
        summary=f"{subject} cannot pull {lead.image or 'its image'}: {lead.cause.words}.",
        since=earliest(map(reporting.unready_since, pods)),
        hold=reporting.hold_for(view, subject),
        evidence=(
            *(f"{pull.container}: {reporting.quoted(pull.message)}" for pull in reversed(per_image.values())),
            *(reporting.quoted(event.message) for event in secrets[:1]),
            f"Waiting in {reporting.pod_names(pods)}",
        ),
        commands=(commands.describe(view, lead.pod.ref),),
        advice=lead.cause.advice,
        no_fix="The kubelet already retries the pull, and a new pod would fail the same way.",
        stage="starting",
        lacks=_registry_lacked(lead),
        blames=(NODE.ref(lead.pod.spec.node_name),)
        if lead.cause is pull_causes.DISK_FULL
        else lead.served_by,
    )


def _registry_lacked(pull: FailedPull) -> tuple[Link, ...]:
    host = registry_of(pull.image)
    if pull.cause in pull_causes.SAYS_NOTHING:
        return (
            Link(working(external(host)), f"It cannot pull from {host} either, and shows no other cause."),
        )
    if pull.cause not in pull_causes.OF_THE_REGISTRY or pull.served_by:
        return ()
    return (Link(working(external(host)), f"It pulls from {host}, and gets the same answer."),)
