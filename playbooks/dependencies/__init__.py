"""What several workloads fail on at once: a Service, an outside host, cluster DNS or a NetworkPolicy."""

from playbooks.dependencies.playbook import DEPENDENCIES, DNS

PLAYBOOKS = (DEPENDENCIES, DNS)
