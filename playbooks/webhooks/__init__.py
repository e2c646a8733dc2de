"""Admission and conversion webhooks that cannot be called."""

from playbooks.webhooks.playbook import PLAYBOOK

PLAYBOOKS = (PLAYBOOK,)
