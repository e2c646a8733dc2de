"""An operator's ClusterServiceVersion that does not reach Succeeded."""

from collections.abc import Iterator
from itertools import takewhile

from bot.playbook import DEPLOYMENT, Code, Finding, Playbook, Ref, Trigger, View, commands, earliest
from playbooks.common.olm import HOLD, SERVICE_VERSION, Phase, ServiceVersion, hold_in
from playbooks.common.quoting import one_line

INSTALL_FAILED = Code(
    "olm-install-failed",
    about="An operator's ClusterServiceVersion has failed, or stays short of Succeeded.",
    evidence="Its phase, its last failure, and the requirements that are not met.",
    hold=HOLD,
    depth=56,
)

# OLM retries for ever, so a broken install goes round all of these.
_UNFINISHED = ("Pending", "InstallReady", "Installing", "Failed")
_ABOUT_DEPLOYMENTS = ("InstallCheckFailed", "InstallWaiting", "ComponentUnhealthy", "NeedsReinstall")


def _is_unfinished(version: ServiceVersion) -> bool:
    return version.status.phase in _UNFINISHED and not version.deleting


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    version = view.get(SERVICE_VERSION, ref.name, ref.namespace)
    if version is None or not _is_unfinished(version):
        return
    status = version.status
    phases = [status, *takewhile(lambda each: each.phase in _UNFINISHED, reversed(status.conditions))]
    failure = next((each for each in phases if each.phase == "Failed"), status)
    unmet = [each for each in status.requirement_status if each.status not in ("Present", "")]
    deployments = [DEPLOYMENT.ref(each.name, ref.namespace) for each in version.spec.install.spec.deployments]
    runs_badly = any(each.reason in _ABOUT_DEPLOYMENTS for each in phases)
    # An operator may itself forbid its upgrade until it is ready for it.
    held_back = status.reason == "OperatorConditionNotUpgradeable"
    yield Finding(
        code=INSTALL_FAILED.name,
        subject=ref,
        severity="info" if held_back else "warning",
        title=f"Operator {ref.name} does not install",
        summary=f"{ref} does not reach Succeeded ({failure.reason or failure.phase}).",
        since=earliest(each.last_transition_time for each in phases),
        evidence=(
            *dict.fromkeys(map(_describe, (failure, status))),
            *(f"{each.kind} {each.name} is {each.status}" for each in unmet[:5]),
        ),
        commands=(commands.describe(view, ref),),
        advice=_advice(failure, runs_badly),
        no_fix="OLM already retries. Deleting the ClusterServiceVersion would remove the operator, not mend it.",
        blames=tuple(deployments) if runs_badly else (),
        hold=hold_in(view),
    )


def _describe(phase: Phase) -> str:
    return f"{phase.phase} ({phase.reason}): {one_line(phase.message)}"


def _advice(failure: Phase, runs_badly: bool) -> str:
    if "OperatorGroup" in failure.reason:
        return (
            "The namespace needs exactly one OperatorGroup, with an install mode that the operator supports."
        )
    if runs_badly:
        return "Look at the operator's pods. OLM goes on once its Deployment is available."
    return "Provide what it requires, and look at its InstallPlan for a step that failed."


PLAYBOOK = Playbook(
    "olm-installs",
    (INSTALL_FAILED,),
    (Trigger(SERVICE_VERSION, lambda version: version.ref if _is_unfinished(version) else None),),
    _diagnose,
)
