"""Namespaces that do not finish deleting."""

from playbooks.namespaces.playbook import PLAYBOOK

PLAYBOOKS = (PLAYBOOK,)
