"""The addresses in the node's network namespace, which has no link to the host's."""

from pathlib import Path

from bot.sandbox.node.commands import run

NODE_NAME = "real-node"
NODE_ADDRESS = "192.0.2.10"
PODS = "198.51.100.0/24"
SERVICES = "10.96.0.0/16"
# The `kubernetes` Service's own address and port, so that pods reach the API server without kube-proxy.
API_ADDRESS, API_PORT = "10.96.0.1", 443
DNS_ADDRESS = "10.96.0.10"  # nothing answers there, but without one the kubelet warns about every pod
REGISTRY = "localhost:5000"  # containerd pulls from localhost over plain HTTP


def set_up(busybox: Path) -> None:
    for command in (
        "link set lo up",
        f"address add {SERVICES} dev lo",  # on lo the whole range is local, so a stand-in can serve any Service
        f"address add {API_ADDRESS}/32 dev lo",
        "link add eth0 type veth",  # the kubelet refuses a loopback address. The kernel names the peer veth0
        f"address add {NODE_ADDRESS}/24 dev eth0",
        "link set veth0 up",
        "link set eth0 up",
    ):
        run(busybox, "ip", *command.split())
