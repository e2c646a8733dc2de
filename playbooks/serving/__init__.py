"""Workloads that should serve and do not, whatever the reason."""

from playbooks.serving.unavailable import UNAVAILABLE

PLAYBOOKS = (UNAVAILABLE,)
