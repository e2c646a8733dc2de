"""What OpenShift's own operators run as. A ClusterOperator does not say which Deployment writes it."""

from typing import NamedTuple

from bot.playbook import DEPLOYMENT, Ref


class Entry(NamedTuple):
    """Places are `namespace/name`, or a namespace alone, without the leading `openshift-`."""

    operator: str
    operands: tuple[str, ...] = ()  # the main one first
    stage: int = 50  # an upgrade finishes each stage before it starts the next

    @property
    def deployment(self) -> Ref:
        namespace, name = _place(self.operator)
        return DEPLOYMENT.ref(name, namespace)

    @property
    def operand_places(self) -> list[tuple[str, str]]:
        return [_place(operand) for operand in self.operands]

    @property
    def places(self) -> list[tuple[str, str]]:
        return [_place(self.operator), *self.operand_places]


def _place(short: str) -> tuple[str, str]:
    namespace, _, name = short.partition("/")
    return f"openshift-{namespace}", name


UNLISTED_STAGE = 50

CATALOGUE = {
    "authentication": Entry(
        "authentication-operator/authentication-operator",
        ("authentication/oauth-openshift", "oauth-apiserver/apiserver"),
    ),
    "baremetal": Entry("machine-api/cluster-baremetal-operator", ("machine-api/metal3",), 31),
    "cloud-controller-manager": Entry(
        "cloud-controller-manager-operator/cluster-cloud-controller-manager-operator",
        ("cloud-controller-manager",),
        26,
    ),
    "cloud-credential": Entry("cloud-credential-operator/cloud-credential-operator"),
    "cluster-autoscaler": Entry(
        "machine-api/cluster-autoscaler-operator", ("machine-api/cluster-autoscaler-default",)
    ),
    "config-operator": Entry("config-operator/openshift-config-operator", (), 10),
    "console": Entry("console-operator/console-operator", ("console/console",)),
    "control-plane-machine-set": Entry("machine-api/control-plane-machine-set-operator", (), 31),
    "csi-snapshot-controller": Entry(
        "cluster-storage-operator/csi-snapshot-controller-operator",
        ("cluster-storage-operator/csi-snapshot-controller", "cluster-storage-operator/csi-snapshot-webhook"),
    ),
    "dns": Entry("dns-operator/dns-operator", ("dns/dns-default",), 70),
    "etcd": Entry("etcd-operator/etcd-operator", ("etcd",), 20),
    "image-registry": Entry(
        "image-registry/cluster-image-registry-operator", ("image-registry/image-registry",)
    ),
    "ingress": Entry("ingress-operator/ingress-operator", ("ingress/router-default",)),
    "insights": Entry("insights/insights-operator"),
    "kube-apiserver": Entry("kube-apiserver-operator/kube-apiserver-operator", ("kube-apiserver",), 20),
    "kube-controller-manager": Entry(
        "kube-controller-manager-operator/kube-controller-manager-operator", ("kube-controller-manager",), 25
    ),
    "kube-scheduler": Entry(
        "kube-scheduler-operator/openshift-kube-scheduler-operator", ("kube-scheduler",), 25
    ),
    "kube-storage-version-migrator": Entry(
        "kube-storage-version-migrator-operator/kube-storage-version-migrator-operator",
        ("kube-storage-version-migrator/migrator",),
    ),
    "machine-api": Entry("machine-api/machine-api-operator", ("machine-api/machine-api-controllers",), 30),
    "machine-approver": Entry("cluster-machine-approver/machine-approver"),
    "machine-config": Entry("machine-config-operator/machine-config-operator", (), 80),
    "marketplace": Entry("marketplace/marketplace-operator"),
    "monitoring": Entry("monitoring/cluster-monitoring-operator"),
    "network": Entry("network-operator/network-operator", ("multus", "ovn-kubernetes", "sdn"), 70),
    "node-tuning": Entry(
        "cluster-node-tuning-operator/cluster-node-tuning-operator", ("cluster-node-tuning-operator/tuned",)
    ),
    "olm": Entry("cluster-olm-operator/cluster-olm-operator", ("catalogd", "operator-controller"), 51),
    "openshift-apiserver": Entry("apiserver-operator/openshift-apiserver-operator", ("apiserver/apiserver",)),
    "openshift-controller-manager": Entry(
        "controller-manager-operator/openshift-controller-manager-operator",
        ("controller-manager/controller-manager", "route-controller-manager"),
    ),
    "openshift-samples": Entry("cluster-samples-operator/cluster-samples-operator"),
    "operator-lifecycle-manager": Entry("operator-lifecycle-manager/olm-operator"),
    "operator-lifecycle-manager-catalog": Entry("operator-lifecycle-manager/catalog-operator"),
    # OLM itself reports on the package server, which is its operand.
    "operator-lifecycle-manager-packageserver": Entry(
        "operator-lifecycle-manager/olm-operator", ("operator-lifecycle-manager/packageserver",)
    ),
    "service-ca": Entry("service-ca-operator/service-ca-operator", ("service-ca/service-ca",)),
    "storage": Entry("cluster-storage-operator/cluster-storage-operator", ("cluster-csi-drivers",)),
}

# Their operands run once on each control plane node, so a dead one always costs them a replica.
ON_EVERY_CONTROL_PLANE_NODE = frozenset(
    {
        "authentication",
        "etcd",
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
        "openshift-apiserver",
        "openshift-controller-manager",
    }
)
