"""Workloads that should serve and do not, whatever the reason."""

from playbooks.serving.evictions import EVICTIONS
from playbooks.serving.jobs import JOBS_NOT_STARTING
from playbooks.serving.sandboxes import SANDBOXES
from playbooks.serving.schedulers import SCHEDULERS
from playbooks.serving.unavailable import UNAVAILABLE

PLAYBOOKS = (UNAVAILABLE, SANDBOXES, EVICTIONS, SCHEDULERS, JOBS_NOT_STARTING)
