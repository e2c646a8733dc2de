"""The fixes that people ask for with a slash command. The rollback is with the workloads' own."""

from bot.playbook import CLUSTER_VERSION, NODE, WORKLOAD_KINDS, Playbook
from playbooks.common.drains import DRAIN_KINDS
from playbooks.common.requests import finds_nothing
from playbooks.requests.autoscalers import AUTOSCALER, SCALED_OBJECT
from playbooks.requests.cordon import CORDON, UNCORDON
from playbooks.requests.restart import RESTART
from playbooks.requests.scale import SCALE

PLAYBOOKS = (
    Playbook(
        "requests",
        codes=(),
        triggers=(),
        diagnose=finds_nothing,
        reads=(*WORKLOAD_KINDS, *DRAIN_KINDS, NODE, CLUSTER_VERSION, AUTOSCALER, SCALED_OBJECT),
        fixes=(RESTART, SCALE, CORDON, UNCORDON),
    ),
)
