"""Containers that the kubelet cannot put together. ConfigMaps and Secrets themselves are never read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import Code, Finding, Link, Pod, Ref, View, commands, earliest, listing, working
from playbooks.common.start_failures import limits_evidence, start_failure
from playbooks.workloads import reporting

CONFIG_MISSING = Code(
    "config-missing",
    about="A pod cannot start because a ConfigMap, a Secret or one of their keys does not exist.",
    evidence="The container's waiting message, or the pod's FailedMount events.",
    depth=15,
)
CONTAINER_NOT_CREATED = Code(
    "container-not-created",
    about="The kubelet or the runtime refuses to create a container, as when runAsNonRoot meets a root image.",
    evidence="The container's waiting message.",
    depth=16,
)

CREATE_REASONS = ("CreateContainerConfigError", "CreateContainerError")
_STILL_RETRYING = timedelta(minutes=30)  # the kubelet thins out repeated events
_OBJECT = re.compile(r'\b(?P<kind>configmap|secret)s? "(?P<name>[^"]+)" not found', re.IGNORECASE)
_KEY = re.compile(r"find key (?P<key>\S+) in (?P<kind>ConfigMap|Secret) [^/\s]+/(?P<name>[\w.-]+)")
_VOLUME_KEY = re.compile(r"references non-existent (?P<kind>config|secret) key:? ?(?P<key>[\w.-]*)")
_NON_ROOT = r"runAsNonRoot|non-root policy"
_ADVICE = {
    r"non-numeric user": "Set a numeric runAsUser, since the kubelet cannot tell whether a named user is root.",
    _NON_ROOT: "Set runAsUser to an ID other than 0, or use an image that is not root's.",
    r"no command specified|executable file .*not found": "Correct the container's command, or its image.",
    r"subPath": "Check that the subPath exists in its volume, and that the volume is healthy.",
}


@dataclass(frozen=True)
class Missing:
    kind: str
    name: str  # empty where the kubelet names only the key
    key: str

    def __str__(self) -> str:
        holder = f"{self.kind} {self.name}" if self.name else f"a mounted {self.kind}"
        return f"key {self.key} of {holder}" if self.key else holder if self.name else f"a key of {holder}"


@dataclass(frozen=True)
class Obstacle:
    pod: Pod
    message: str
    missing: Missing | None


def obstacles(view: View, pod: Pod) -> list[Obstacle]:
    found = [
        Obstacle(pod, f"{name}: {message or reason}", _missing_in(message))
        for name, reason, message in reporting.waiting_in(pod, CREATE_REASONS)
    ]
    if _awaits_volumes(pod):
        for event in reporting.warnings(view, pod, "FailedMount"):
            if (missing := _missing_in(event.message)) and view.within(event.last_seen, _STILL_RETRYING):
                found.append(Obstacle(pod, event.message, missing))
    return found


def _awaits_volumes(pod: Pod) -> bool:
    """Volumes are mounted before anything else, so any further progress means that they have been."""
    reasons = {status.state.waiting.reason for status in pod.statuses if status.state.waiting}
    untouched = reasons <= {"ContainerCreating", "PodInitializing"} and not reporting.has_run(pod)
    return pod.status.phase == "Pending" and untouched


def _missing_in(message: str) -> Missing | None:
    found = _KEY.search(message) or _VOLUME_KEY.search(message) or _OBJECT.search(message)
    if found is None:
        return None
    parts = found.groupdict()
    kind = "Secret" if parts["kind"].lower() == "secret" else "ConfigMap"
    return Missing(kind, parts.get("name", ""), parts.get("key", ""))


def config_missing_finding(view: View, subject: Ref, found: Sequence[Obstacle]) -> Finding:
    missing = sorted({str(each.missing) for each in found})
    return _finding(
        view,
        subject,
        found,
        CONFIG_MISSING,
        title=f"{subject.name} lacks {listing(missing, 2)}",
        summary=f"{subject} cannot start without {listing(missing)}, which the kubelet does not find.",
        advice=f"Put what is missing in namespace {subject.namespace}, or correct the reference. If it existed before, "
        "restore its old values: a new password or key may not open existing data. If a controller should make it, "
        "look at that controller. The pods then start by themselves.",
    )


def not_created_finding(view: View, subject: Ref, found: Sequence[Obstacle]) -> Finding:
    advice = (text for pattern, text in _ADVICE.items() if re.search(pattern, found[0].message))
    why, known = start_failure(found[0].pod, found[0].message) or ("", "")
    if not why and re.search(_NON_ROOT, found[0].message):
        why = "it must not run as root, and its user is root or may be"
    finding = _finding(
        view,
        subject,
        found,
        CONTAINER_NOT_CREATED,
        title=f"{subject.name} cannot create its container",
        summary=f"The kubelet cannot create a container of {subject}{f': {why}' if why else ''}.",
        advice=known
        or next(advice, "Start from the message. If the spec is right, read the runtime's log on the node."),
    )
    return replace(finding, evidence=(*finding.evidence, *limits_evidence(found[0].pod, why)))


def _finding(
    view: View, subject: Ref, found: Sequence[Obstacle], code: Code, *, title: str, summary: str, advice: str
) -> Finding:
    pods = [each.pod for each in found]
    messages = {each.missing: reporting.quoted(each.message) for each in reversed(found)}
    return Finding(
        code=code.name,
        subject=subject,
        severity=reporting.severity_of(view, subject),
        title=title,
        summary=summary,
        since=earliest(map(reporting.unready_since, pods)),
        hold=reporting.hold_for(view, subject),
        evidence=(*sorted(messages.values())[:4], f"Waiting in {reporting.pod_names(pods)}"),
        commands=(commands.describe(view, pods[0].ref),),
        advice=advice,
        no_fix="Only the workload's owner knows what its configuration should be.",
        stage="starting",
        lacks=tuple(
            Link(working(Ref(each.kind, subject.namespace, each.name)), f"It waits for {each}.")
            for each in dict.fromkeys(each.missing for each in found)
            if each and each.name
        ),
    )
