"""Add-ons that other workloads wait for, and any other custom resource that says it is failing."""

from playbooks.addons import argo, autoscalers, certificates, external_secrets, flux, karpenter
from playbooks.addons.custom import playbook as custom

PLAYBOOKS = (
    certificates.PLAYBOOK,
    external_secrets.PLAYBOOK,
    argo.PLAYBOOK,
    flux.PLAYBOOK,
    karpenter.PLAYBOOK,
    autoscalers.PLAYBOOK,
    custom.PLAYBOOK,
)
