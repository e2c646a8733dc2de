"""OpenShift's ClusterOperators."""

from bot.playbook import (
    API_SERVICE,
    CLUSTER_OPERATOR,
    MUTATING_WEBHOOKS,
    NODE,
    SERVICE,
    VALIDATING_WEBHOOKS,
    WORKLOAD_KINDS,
    Playbook,
    Trigger,
)
from playbooks.operators import health, management, upgrade, versions
from playbooks.operators.restart import RESTART_OPERATOR
from playbooks.operators.stale import STATUS_STALE

_EVERY_OPERATOR = (Trigger(CLUSTER_OPERATOR, lambda operator: operator.ref),)
_POSSIBLE_CAUSES = (*WORKLOAD_KINDS, NODE, API_SERVICE, SERVICE, VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS)

PLAYBOOKS = (
    Playbook(
        "operator-health",
        (STATUS_STALE, health.UNAVAILABLE, health.DEGRADED, health.PROGRESSING),
        (Trigger(CLUSTER_OPERATOR, health.select),),
        health.diagnose,
        reads=_POSSIBLE_CAUSES,
        checks=("api-probe",),
        fixes=(RESTART_OPERATOR,),
    ),
    Playbook(
        "operator-upgrade",
        (upgrade.UPGRADE_STUCK,),
        _EVERY_OPERATOR,
        upgrade.diagnose,
        reads=_POSSIBLE_CAUSES,
        checks=("api-probe",),
        fixes=(RESTART_OPERATOR,),
    ),
    Playbook(
        "operator-versions",
        (versions.VERSION_INVALID,),
        _EVERY_OPERATOR,
        versions.diagnose,
        reads=(*WORKLOAD_KINDS, NODE),
    ),
    Playbook(
        "operator-management",
        (management.UNMANAGED,),
        _EVERY_OPERATOR,
        management.diagnose,
        reads=WORKLOAD_KINDS,
    ),
)
