"""An add-on's own controller, and whether it runs."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from bot.playbook import DEPLOYMENT, STATEFUL_SET, Index, Kind, View, Workload

CONTROLLER_KINDS: tuple[Kind[Any], ...] = (DEPLOYMENT, STATEFUL_SET)

CERT_MANAGER = ("cert-manager", "cert-manager-controller")
EXTERNAL_SECRETS = ("external-secrets",)
ARGO_CONTROLLER = ("argocd-application-controller", "gitops-application-controller")
ARGO_REPO_SERVER = ("argocd-repo-server", "gitops-repo-server")
ARGO_REDIS = ("argocd-redis", "gitops-redis")
KARPENTER = ("karpenter",)
CLUSTER_AUTOSCALER = ("cluster-autoscaler", "cluster-autoscaler-default")
FLUX_SOURCES = ("source-controller",)
FLUX_KUSTOMIZE = ("kustomize-controller",)
FLUX_HELM = ("helm-controller",)
_NAMES = (
    *CERT_MANAGER, *EXTERNAL_SECRETS, *ARGO_CONTROLLER, *ARGO_REPO_SERVER, *ARGO_REDIS, *KARPENTER,
    *CLUSTER_AUTOSCALER, *FLUX_SOURCES, *FLUX_KUSTOMIZE, *FLUX_HELM,
)  # fmt: skip
_UNRELATED_AFTER = timedelta(hours=1)


def _names_of(workload: Workload) -> list[str]:
    """Helm puts the release's name in front. Images and labels are shared with webhooks, so they do not tell."""
    name = f"-{workload.name}"
    return [each for each in _NAMES if name.endswith(f"-{each}")] if name.endswith(_NAMES) else []


_INDEXES = (Index(DEPLOYMENT, _names_of), Index(STATEFUL_SET, _names_of))


class Down(Struct, frozen=True):
    workload: Workload

    @property
    def since(self) -> datetime | None:
        available = self.workload.status.condition("Available")
        return available.last_transition_time if available.false else None

    @property
    def fact(self) -> str:
        state = "has no ready pod" if self.workload.desired else "is scaled to zero"
        return f"{self.workload.ref} {state}"

    def began_after(self, moment: datetime | None) -> bool:
        return bool(moment and self.since and self.since - moment > _UNRELATED_AFTER)


def controller_down(view: View, names: tuple[str, ...]) -> Down | None:
    """None also where it cannot be seen, as when it runs outside the cluster."""
    found = [each for index in _INDEXES for name in names for each in view.lookup(index, name)]
    if not found or any(each.ready for each in found):
        return None
    return Down(max(found, key=lambda each: each.desired))
