"""Calls that the API denies, and rules that name resources which it serves under another name."""

from playbooks.rbac.playbook import RBAC

PLAYBOOKS = (RBAC,)
