"""OpenShift's machine config pools, and operators installed by OLM."""

from playbooks.openshift import catalog_sources, installs, pools, subscriptions

PLAYBOOKS = (pools.PLAYBOOK, catalog_sources.PLAYBOOK, subscriptions.PLAYBOOK, installs.PLAYBOOK)
