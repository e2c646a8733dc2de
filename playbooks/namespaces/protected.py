"""The finalizers that are never removed, with what each guards."""

from bot.playbook import View, matches_any
from playbooks.common.backends_names import words

GARBAGE_COLLECTION = ("foregroundDeletion", "orphan")

# Patterns are held against the finalizer and against the `plural.group` of the object that carries it.
_CATALOGUE = {
    "a cloud load balancer": (
        "service.kubernetes.io/load-balancer-cleanup",
        "*ingress.k8s.aws*",
        "service.k8s.aws/*",
        "*elbv2.k8s.aws*",
        "*networking.gke.io*",
        "gke.networking.io/*",
        "*load-balancer*",
        "*loadbalancer*",
    ),
    "storage": (
        "kubernetes.io/pv*-protection",
        "*storage.kubernetes.io*",
        "*storage.k8s.io*",
        "external-attacher/*",
        *(f"*{name}*" for name in ("rook.io", "longhorn.io", "openebs", "objectbucket.io", "noobaa.io")),
        *(
            f"*{name}*"
            for name in ("trident.netapp.io", "portworx", "linstor", "topolvm", "ocs.openshift.io")
        ),
        *(f"*{name}*" for name in ("ceph", "piraeus", "storageos", "juicefs", "cns.vmware.com")),
    ),
    "a resource at a service broker": (
        "kubernetes-incubator/service-catalog",
        "*servicecatalog.k8s.io*",
        "*services.cloud.sap.com*",
    ),
    "cloud resources": (
        *(
            f"*{name}*"
            for name in ("crossplane.io", "upbound.io", "cluster.x-k8s.io", "karpenter.", "metal3.io")
        ),
        *(f"*{name}*" for name in ("machine.openshift.io", "hive.openshift.io", "hypershift.openshift.io")),
        *(f"*{name}*" for name in ("rke-machine.cattle.io", "provisioning.cattle.io", "machine-provision")),
        *(
            "controller.cattle.io/node-controller",
            "*ingress-dns*",
            "*tf.isaaguilar.com*",
            "*tf.galleybytes.com*",
        ),
        *(f"*{name}*" for name in ("terraform", "infra.contrib.fluxcd.io", "pulumi.com", "gardener.cloud")),
        *(
            f"*{name}*"
            for name in ("atlas.mongodb.com", "mongodbatlas", "aiven.io", "cloud.ibm.com", "ibmcloud")
        ),
    ),
}
# Removed by OpenShift's controller manager or by the k3s and RKE2 servers, which run as no granted account.
_OF_DISTRIBUTIONS = (
    "template.openshift.io/*",
    "openshift.io/legacy-token",
    "wrangler.cattle.io/helm-controller",
    "wrangler.cattle.io/on-helm-chart-remove",
)
_TELLING_WORDS = {
    "cloud resources": {
        "aws",
        "amazonaws",
        "eks",
        "azure",
        "gcp",
        "gke",
        "google",
        "openstack",
        "cloudflare",
        "s3",
        "rds",
        "route53",
        *("alibabacloud", "aliyun", "digitalocean", "hcloud", "linode", "oraclecloud", "scaleway", "vsphere"),
    },
    "storage": {"csi", "pv", "pvc", "volume", "volumes", "bucket", "buckets", "snapshot", "snapshots"},
}


def guarded_by(view: View, finalizer: str, types: set[str]) -> str:
    """What the finalizer is known to guard, or nothing."""
    if matches_any(finalizer, view.tuning.protected_finalizers):
        return "something that the settings protect"
    for name in (finalizer, *sorted(types)):
        for guarded, patterns in _CATALOGUE.items():
            if matches_any(name.lower(), patterns):
                return guarded
        for guarded, telling in _TELLING_WORDS.items():
            if telling & words(name):
                return guarded
    return ""


def is_built_in(finalizer: str) -> bool:
    """Its controller is part of the control plane, which is no workload and is never gone."""
    if matches_any(finalizer, _OF_DISTRIBUTIONS):
        return True
    domain = finalizer.partition("/")[0]
    return finalizer in GARBAGE_COLLECTION or f".{domain}".endswith(
        (".kubernetes.io", ".apiextensions.k8s.io")
    )
