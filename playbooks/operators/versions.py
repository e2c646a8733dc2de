"""Versions that are build placeholders, or that are not the cluster's."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    CLUSTER_OPERATOR,
    CLUSTER_VERSION,
    ClusterOperator,
    ClusterVersion,
    Code,
    Finding,
    Index,
    Ref,
    Severity,
    View,
    commands,
    count,
    listing,
    shorten,
)
from playbooks.operators.catalogue import CATALOGUE
from playbooks.operators.components import own_deployment
from playbooks.operators.conditions import reported_version, unmanaged
from playbooks.operators.verdicts import workload_verdict

VERSION_INVALID = Code(
    "operator-version-invalid",
    "A ClusterOperator reports a build placeholder as its version, or, outside an upgrade, a version other "
    "than the cluster's. A placeholder in an operand's version alone is info.",
    "The versions that it reports, and the cluster's own.",
    hold=timedelta(minutes=15),
    depth=90,
)

_UNSUBSTITUTED = r"0\.0\.0_version|0\.0\.1-snapshot[-_]|.*was-not-built|\$[{(]|\{\{|%[sv]"
# Working operands report bare snapshot versions and 0.0.0-<commit>; an operator may not.
_OPERAND_PLACEHOLDER = re.compile(rf"v?(?:{_UNSUBSTITUTED})")
_OPERATOR_PLACEHOLDER = re.compile(rf"v?(?:{_UNSUBSTITUTED}|0\.0\.0\b|0\.0\.1-snapshot|(?i:unknown)$)")
_BY_PLACEHOLDER = Index(
    CLUSTER_OPERATOR, lambda co: [bool(_OPERATOR_PLACEHOLDER.match(reported_version(co) or ""))]
)
_FIXED_RELEASE = (
    "Only a fixed release cures it. Report it to the vendor, and trust the ClusterVersion meanwhile."
)
_NO_FIX = "The operator writes its versions itself, and would overwrite a correction."


def diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    operator, cluster = view.get(CLUSTER_OPERATOR, ref.name), view.get(CLUSTER_VERSION, "version")
    if operator is None:
        return
    own = reported_version(operator)
    placeholders = [
        each.version
        for each in operator.status.versions
        if (_OPERATOR_PLACEHOLDER if each.name == "operator" else _OPERAND_PLACEHOLDER).match(each.version)
        and not (_release(cluster) and each.version.startswith(_release(cluster)))
    ]
    if own in placeholders:
        yield from _unsubstituted(view, operator, cluster)
    elif cluster and (mismatch := _mismatch(view, operator, cluster)):
        yield mismatch
    elif placeholders:
        yield _placeholder(view, operator, cluster, placeholders[0], "info")


def _unsubstituted(
    view: View, operator: ClusterOperator, cluster: ClusterVersion | None
) -> Iterator[Finding]:
    """Several at once are one badly built release, and so one incident."""
    alike = [each.name for each in view.lookup(_BY_PLACEHOLDER, True)]
    blames = (cluster.ref,) if cluster and len(alike) > 1 else ()
    yield _placeholder(view, operator, cluster, reported_version(operator) or "", "warning", blames)
    if cluster and blames:
        yield Finding(
            code=VERSION_INVALID.name,
            subject=cluster.ref,
            severity="warning",
            title=f"{count(len(alike), 'operator')} report placeholder versions",
            summary=f"Release {_release(cluster)} was built without filling in the versions of {listing(alike)}.",
            evidence=tuple(
                _versions(each)[0] + f" ({each.name})" for each in view.lookup(_BY_PLACEHOLDER, True)
            ),
            commands=(commands.get(view, cluster.ref),),
            advice=_FIXED_RELEASE,
            no_fix=_NO_FIX,
            hold=timedelta(0),
        )


def _placeholder(
    view: View,
    operator: ClusterOperator,
    cluster: ClusterVersion | None,
    placeholder: str,
    severity: Severity,
    blames: tuple[Ref, ...] = (),
) -> Finding:
    real = (f"The cluster's real version is {_release(cluster)}",) if _release(cluster) else ()
    return Finding(
        code=VERSION_INVALID.name,
        subject=operator.ref,
        severity=severity,
        title=f"Operator {operator.name} reports a placeholder version",
        summary=f"ClusterOperator {operator.name} reports {shorten(placeholder, 100)}, a build placeholder "
        "that was never substituted.",
        evidence=(*_versions(operator), *real),
        commands=(commands.get(view, operator.ref),),
        advice=_FIXED_RELEASE,
        no_fix=_NO_FIX,
        blames=blames,
        hold=timedelta(0),
    )


def _mismatch(view: View, operator: ClusterOperator, cluster: ClusterVersion) -> Finding | None:
    own, release, history = reported_version(operator), _release(cluster), cluster.status.history
    moving = cluster.update_in_progress or cluster.status.condition("Progressing").true
    if moving or not release or own in (release, *(update.version for update in history[:1])):
        return None
    # Add-ons register ClusterOperators too, under version numbers of their own.
    if operator.name not in CATALOGUE and all(own != update.version for update in history):
        return None
    if not own and not (operator.status.versions and operator.status.condition("Available").true):
        return None
    deployment = own_deployment(view, operator)
    writer = workload_verdict(view, deployment) if deployment else None
    failing = writer if writer and writer.state == "failing" else None
    matters = own and not unmanaged(operator) and (deployment or operator.name in CATALOGUE)
    return Finding(
        code=VERSION_INVALID.name,
        subject=operator.ref,
        severity="warning" if matters else "info",
        title=f"Operator {operator.name} is not at the cluster's version",
        summary=f"ClusterOperator {operator.name} reports {shorten(own or 'no version of its own', 100)}, but "
        f"the cluster is at {release} and no upgrade is under way.",
        since=history[0].completion_time if history else None,
        evidence=(
            *_versions(operator),
            f"The cluster's real version is {release}",
            *([failing.fact] if failing else []),
        ),
        commands=(commands.get(view, operator.ref), commands.get(view, cluster.ref)),
        advice="An operator keeps its old version until all that it manages has rolled out. Look for an "
        "unfinished rollout, an override in the ClusterVersion, or a component that has left the release.",
        no_fix=_NO_FIX,
        blames=failing.blames if failing else (),
        hold=None if matters else timedelta(0),
    )


def _release(cluster: ClusterVersion | None) -> str:
    if cluster is None:
        return ""
    return cluster.status.desired.version or next((each.version for each in cluster.status.history), "")


def _versions(operator: ClusterOperator) -> list[str]:
    versions = sorted(operator.status.versions, key=lambda each: each.name != "operator")
    return [f"Version of {each.name}: {shorten(each.version, 100) or 'empty'}" for each in versions[:6]]
