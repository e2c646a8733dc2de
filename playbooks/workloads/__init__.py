"""Workloads whose pods do not start, roll out, finish or go away."""

from playbooks.workloads.bad_deploys import BAD_DEPLOYS
from playbooks.workloads.cron_jobs import CRON_JOBS
from playbooks.workloads.jobs import JOBS
from playbooks.workloads.quotas import QUOTAS
from playbooks.workloads.refused import REFUSED
from playbooks.workloads.registries import REGISTRIES
from playbooks.workloads.roll_back_on_request import ROLL_BACK_ON_REQUEST
from playbooks.workloads.rollouts import ROLLOUTS
from playbooks.workloads.starting import STARTING
from playbooks.workloads.terminating import TERMINATING

PLAYBOOKS = (
    STARTING,
    REGISTRIES,
    REFUSED,
    QUOTAS,
    ROLLOUTS,
    BAD_DEPLOYS,
    TERMINATING,
    JOBS,
    CRON_JOBS,
    ROLL_BACK_ON_REQUEST,
)
