"""Settings with which the node's programs run in a user namespace and touch no cgroup."""

import json
from pathlib import Path

from bot.sandbox.node.images import PAUSE_IMAGE
from bot.sandbox.node.network import DNS_ADDRESS, NODE_ADDRESS, PODS, REGISTRY

CONTAINERD_SOCKET = Path("/run/containerd/containerd.sock")


def registry(folder: Path) -> Path:
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}},
        "http": {"addr": REGISTRY},
    }
    return _written(folder / "registry.json", json.dumps(settings))


def pod_network(folder: Path, **limits: str) -> Path:
    """`limits` narrow the range of addresses. containerd notices when the file changes."""
    ranges = [[{"subnet": PODS, **limits}]]
    addresses = {"type": "host-local", "ranges": ranges, "routes": [{"dst": "0.0.0.0/0"}]}
    bridge = {"type": "bridge", "bridge": "cni0", "isGateway": True, "ipam": addresses}
    network = {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}
    # Moved into place, so that containerd never reads half of it. It then takes a write for it to notice.
    target = folder / "cni" / "pods.conflist"
    target.parent.mkdir(exist_ok=True)
    _written(folder / target.name, json.dumps(network)).replace(target)
    with target.open("a") as file:
        file.write("\n")
    return target


def containerd(folder: Path, cni_plugins: Path) -> Path:
    cni = pod_network(folder)
    settings = f"""
        version = 2
        root = "{folder / "containerd"}"  # overlayfs needs a real file system
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        grpc.address = "{CONTAINERD_SOCKET}"

        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE_IMAGE}"
        disable_cgroup = true
        disable_apparmor = true
        disable_hugetlb_controller = true
        restrict_oom_score_adj = true
        cni.bin_dir = "{cni_plugins}"
        cni.conf_dir = "{cni.parent}"

        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        options.NoNewKeyring = true  # an unprivileged id may hold only 200 keys
    """
    return _written(folder / "containerd.toml", settings)


def kubelet(folder: Path) -> Path:
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": NODE_ADDRESS,
        "containerRuntimeEndpoint": f"unix://{CONTAINERD_SOCKET}",
        # The API server has no client certificate to ask for logs with.
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "featureGates": {"KubeletInUserNamespace": True},
        "cgroupDriver": "cgroupfs",
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "clusterDNS": [DNS_ADDRESS],
        "volumePluginDir": str(folder / "volume-plugins"),
        # The host's memory and disk are not the node's to manage.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"nodefs.available": "10%"},
        # Many pods start at once, and a throttled pull would be a fault that nobody staged.
        "registryPullQPS": 0,
        "volumeStatsAggPeriod": "10s",  # by default, a volume that outgrows its limit shows only after minutes
    }
    return _written(folder / "kubelet.json", json.dumps(settings))


def _written(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path
