"""What a finalizer's clean-up destroys. Whoever brings its controller back sets that off."""

from bot.playbook import matches_any

# By pattern, as in `protected.py`. These are mostly deleted by accident, along with their tool's own namespace.
_DESTROYS = {
    "every workload that these Applications deployed": ("resources-finalizer.argocd.argoproj.io*",),
    "everything that these objects deployed": (
        *("kustomizations.*fluxcd.io", "helmreleases.*fluxcd.io", "finalizers.fluxcd.io"),
        *("*kappctrl.k14s.io*", "*packageinstall*", "*fleet.cattle.io*", "*open-cluster-management.io*"),
        *("*uninstall-release*", "*uninstall-helm-release*", "*helm-controller*"),
    ),
    "the clusters and machines that these objects stand for": (
        *(
            "*cluster.x-k8s.io*",
            "*karpenter.*",
            "*metal3.io*",
            "*gardener.cloud*",
            "*provisioning.cattle.io*",
        ),
        *("*machine.openshift.io*", "*hive.openshift.io*", "*hypershift.openshift.io*"),
    ),
}


def destroyed_by(finalizer: str, types: set[str], guards: str) -> str:
    """To fit "Its clean-up deletes {…}". Empty where that is not known."""
    for destroyed, patterns in _DESTROYS.items():
        if any(matches_any(name.lower(), patterns) for name in (finalizer, *types)):
            return destroyed
    return f"what it guards ({guards})" if guards else ""
