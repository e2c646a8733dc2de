"""Aggregated APIs that are unavailable or fail their calls."""

from playbooks.apiservices.playbook import PLAYBOOK

PLAYBOOKS = (PLAYBOOK,)
