"""How long an operator may look broken in an upgrade or install, and which one the upgrade waits for."""

import re
from datetime import datetime, timedelta

from bot.playbook import (
    CLUSTER_OPERATOR,
    CLUSTER_VERSION,
    REPLICA_SET,
    ClusterOperator,
    ClusterVersion,
    Update,
    View,
    earliest,
    latest,
)
from playbooks.operators.catalogue import CATALOGUE, UNLISTED_STAGE
from playbooks.operators.components import own_deployment
from playbooks.operators.conditions import complaints, progress, reported_version
from playbooks.operators.movement import is_moving

# The cluster version operator waits this long before it so much as suspects an operator.
_BUDGET = timedelta(minutes=30)
_MACHINE_CONFIG_BUDGET = timedelta(minutes=90)
_INSTALL_BUDGET = timedelta(minutes=60)
_AWAITED = re.compile(
    r"(?:[cC]luster operators?|wait(?:ing)? (?:up to \d+ minutes )?on|still updating:) ([a-z0-9-]+(?:, [a-z0-9-]+)*)"
)


def update_of(view: View) -> Update | None:
    version = view.get(CLUSTER_VERSION, "version")
    return version.update_in_progress if version else None


def installing(view: View) -> bool:
    version = view.get(CLUSTER_VERSION, "version")
    if version is None or version.status.condition("Available").true:
        return False
    return [update.state for update in version.status.history] == ["Partial"]


def budget_of(operator: ClusterOperator) -> timedelta:
    return _MACHINE_CONFIG_BUDGET if operator.name == "machine-config" else _BUDGET


def grace(view: View, operator: ClusterOperator, since: datetime | None) -> timedelta | None:
    """The hold for trouble that began in an upgrade or install. Older trouble gets no such allowance."""
    update = update_of(view)
    if update is None:
        return None
    started = update.started_time
    if started and since and installing(view):
        return max(_BUDGET, started + _INSTALL_BUDGET - since)
    return None if started and since and since < started else budget_of(operator)


def overdue_since(view: View, operator: ClusterOperator) -> datetime | None:
    """When the upgrade began to wait for this operator, if it is past its budget and no longer moves."""
    version = view.get(CLUSTER_VERSION, "version")
    update = version.update_in_progress if version else None
    if version is None or update is None or update.started_time is None or installing(view):
        return None
    if not _awaited(view, version, update, operator):
        return None
    turn = latest((update.started_time, _turn(view, version, update, operator)))
    return turn if view.held(turn, budget_of(operator)) and not is_moving(view, operator) else None


def _awaited(view: View, version: ClusterVersion, update: Update, operator: ClusterOperator) -> bool:
    if not _lags(operator, update) and not complaints(operator):
        return False
    operators = view.list(CLUSTER_OPERATOR)
    if named := _named(version, "Progressing") | _named(version, "Failing"):
        return operator.name in named
    # Operators of later stages keep their old version, blamelessly, until their turn.
    first = min((_stage(each) for each in operators if _lags(each, update)), default=None)
    return _lags(operator, update) and _stage(operator) == first and progress(operator) is not None


def _turn(view: View, version: ClusterVersion, update: Update, operator: ClusterOperator) -> datetime | None:
    """The best sign of when its turn came. Never a pod's age, which a restart would reset."""
    if not _lags(operator, update):
        return earliest(condition.last_transition_time for condition in complaints(operator))
    if own := own_deployment(view, operator):
        revisions = [each for each in view.list(REPLICA_SET, own.namespace) if each.controller == own]
        replaced = latest(each.metadata.creation_timestamp for each in revisions)
        if replaced and update.started_time and replaced >= update.started_time:
            return replaced
    if progressing := progress(operator):
        return progressing.last_transition_time
    if operator.name in _named(version, "Failing"):
        return version.status.condition("Failing").last_transition_time
    earlier = [each for each in view.list(CLUSTER_OPERATOR) if _stage(each) < _stage(operator)]
    return latest(each.status.condition("Progressing").last_transition_time for each in earlier)


def _named(version: ClusterVersion, condition_type: str) -> set[str]:
    condition = version.status.condition(condition_type)
    lists = () if condition.false else _AWAITED.findall(condition.message)
    return {name for names in lists for name in names.split(", ")} - {"are", "is"}


def _lags(operator: ClusterOperator, update: Update) -> bool:
    return reported_version(operator) != update.version


def _stage(operator: ClusterOperator) -> int:
    return CATALOGUE[operator.name].stage if operator.name in CATALOGUE else UNLISTED_STAGE
