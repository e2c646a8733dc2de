"""Service Catalog's brokers, instances and bindings."""

from playbooks.catalog.playbook import PLAYBOOK

PLAYBOOKS = (PLAYBOOK,)
