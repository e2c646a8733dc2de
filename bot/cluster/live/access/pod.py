"""The service account of the pod that the bot runs in."""

import os
from pathlib import Path

from bot.cluster.live.access.entries import Chosen, Cluster, User

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def inside() -> bool:
    return bool(os.environ.get("KUBERNETES_SERVICE_HOST"))


def account(namespace: str) -> Chosen:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT") or "443"
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Chosen(
        cluster=Cluster(server=server, certificate_authority="ca.crt"),
        cluster_file=_ACCOUNT / "ca.crt",
        user=User(token_file="token"),
        user_file=_ACCOUNT / "token",
        namespace=namespace,
    )


def namespace() -> str:
    """Empty outside a pod, and in one that mounts no account."""
    if not inside() or not (_ACCOUNT / "token").exists():
        return ""
    file = _ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.read_text().strip() if file.exists() else "")
