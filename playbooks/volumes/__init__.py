"""Claims that get no volume, and volumes that do not mount."""

from playbooks.volumes import mounts, pending

PLAYBOOKS = (pending.PLAYBOOK, mounts.PLAYBOOK)
