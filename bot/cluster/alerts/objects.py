"""Which object an alert's labels name, as opposed to the exporter that reported it."""

import re
from collections.abc import Iterator, Mapping

from bot.model.alerts import NO_OBJECT
from bot.model.refs import NAMESPACE_NAME, Ref

# As kube-state-metrics names them, the most telling first. `job` is the scrape job.
_IN_A_NAMESPACE = {
    "horizontalpodautoscaler": ("HorizontalPodAutoscaler", "autoscaling"),
    "poddisruptionbudget": ("PodDisruptionBudget", "policy"),
    "persistentvolumeclaim": ("PersistentVolumeClaim", ""),
    "deployment": ("Deployment", "apps"),
    "statefulset": ("StatefulSet", "apps"),
    "daemonset": ("DaemonSet", "apps"),
    "replicaset": ("ReplicaSet", "apps"),
    "job_name": ("Job", "batch"),
    "cronjob": ("CronJob", "batch"),
    "resourcequota": ("ResourceQuota", ""),
    "ingress": ("Ingress", "networking.k8s.io"),
}
# `name` can be anything, so the alert's own name must say what. Then the kind, its group, and if it is namespaced.
_BY_NAME_LABEL = {
    "AggregatedAPI": ("APIService", "apiregistration.k8s.io", False),
    "ClusterOperator": ("ClusterOperator", "config.openshift.io", False),
    "CertManagerCert": ("Certificate", "cert-manager.io", True),
}
_NAME = re.compile(r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?")
_ADDRESS = re.compile(r"[\d.]+")
_EXPORTER = re.compile(r"-state-metrics|exporter")
_ABOUT_A_POD = re.compile(r"Pod(?!s)|Container|CPUThrottl|OOM")
_ABOUT_A_NODE = re.compile(r"(?:Kube)?Node|Kubelet")


def object_named(alertname: str, labels: Mapping[str, str]) -> Ref:
    own = _of_the_object(labels)
    namespace = own.get("namespace", "")
    namespace = namespace if NAMESPACE_NAME.fullmatch(namespace) else ""
    named = (ref for ref in _candidates(alertname, own, namespace) if _NAME.fullmatch(ref.name))
    return next(named, None) or Ref(NO_OBJECT, namespace, alertname)


def node_exporter_of(labels: Mapping[str, str]) -> Ref | None:
    """Its `instance` is often only an address, but its pod runs on the node that it measures."""
    namespace, pod = labels.get("namespace", ""), labels.get("pod", "")
    is_named = NAMESPACE_NAME.fullmatch(namespace) and _NAME.fullmatch(pod)
    return Ref("Pod", namespace, pod) if is_named and "node-exporter" in labels.get("job", "") else None


def _of_the_object(labels: Mapping[str, str]) -> dict[str, str]:
    """Without `honor_labels`, the plain labels are the exporter's and the object's begin with `exported_`."""
    exported = {key[9:]: value for key, value in labels.items() if key.startswith("exported_")}
    exporters = ("pod", "service") if "namespace" in exported else ()
    return {key: value for key, value in labels.items() if key not in exporters} | exported


def _candidates(alertname: str, labels: Mapping[str, str], namespace: str) -> Iterator[Ref]:
    for word, (kind, group, namespaced) in _BY_NAME_LABEL.items():
        if word in alertname:
            yield Ref(kind, namespace if namespaced else "", labels.get("name", ""), group)
    for label, (kind, group) in _IN_A_NAMESPACE.items():
        if namespace and label in labels:
            yield Ref(kind, namespace, labels[label], group)
    yield Ref("PersistentVolume", "", labels.get("persistentvolume", ""))
    pod, service = labels.get("pod", ""), labels.get("service", "")
    is_about_pod = bool(_ABOUT_A_POD.search(alertname))
    if _ABOUT_A_NODE.match(alertname) and not is_about_pod:
        yield Ref("Node", "", labels.get("node", ""))
    if namespace and (is_about_pod or not _EXPORTER.search(pod)):
        yield Ref("Pod", namespace, pod)
    yield Ref("Node", "", labels.get("node", ""))
    host = labels.get("instance", "").partition(":")[0]
    if re.search("node-exporter|kubelet", labels.get("job", "")) and not _ADDRESS.fullmatch(host):
        yield Ref("Node", "", host)
    if namespace and not pod and not _EXPORTER.search(service):
        yield Ref("Service", namespace, service)
