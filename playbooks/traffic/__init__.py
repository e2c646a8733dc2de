"""Requests that do not reach pods which could serve them."""

from playbooks.traffic import callers, gateways, ingresses, load_balancers, routes, services

PLAYBOOKS = (
    services.PLAYBOOK,
    callers.PLAYBOOK,
    load_balancers.PLAYBOOK,
    routes.PLAYBOOK,
    ingresses.PLAYBOOK,
    gateways.PLAYBOOK,
)
