"""Containers that keep restarting: for memory, by a probe, or by themselves."""

from playbooks.restarts.playbook import RESTARTS
from playbooks.restarts.shared_probes import SHARED_PROBES

PLAYBOOKS = (RESTARTS, SHARED_PROBES)
