"""A real etcd, kube-apiserver, kube-controller-manager and kube-scheduler, on loopback."""

import asyncio
import base64
import json
import os
import secrets
from pathlib import Path
from typing import Any

from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.credentials import Source
from bot.sandbox.certificates import make_certificate
from bot.sandbox.processes import LOOPBACK, Daemons, free_port, until
from bot.sandbox.programs import CONTROL_PLANE, installed

BOT_USER = "svcat-bot"
# The API server dials cluster IPs, so this range keeps every dial on loopback.
_LOOPBACK_SERVICES = "127.77.0.0/16"
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Request",
            "users": [BOT_USER],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}


class ControlPlane:
    def __init__(
        self, folder: Path, address: str = LOOPBACK, port: int = 0, services: str = _LOOPBACK_SERVICES
    ) -> None:
        """Any other address or range of Services is for a network namespace of the caller's own."""
        self.folder = folder
        self.address = address
        self.port = port or free_port()
        self.certificate = make_certificate(folder, address)
        self._services = services
        self.audit_log = folder / "api-audit.jsonl"  # the bot's writes, as the API server saw them
        self._tokens = {user: secrets.token_hex(16) for user in ("admin", BOT_USER)}
        self.admin_kubeconfig = self.kubeconfig("admin")
        self.bot_kubeconfig = self.kubeconfig(BOT_USER)
        self.client = Client(Source(self.admin_kubeconfig))
        self._etcd = f"http://{LOOPBACK}:{free_port()}"
        self.kubelet: asyncio.Task[None] | None = None
        self._programs = Path()
        self._daemons = Daemons(folder)

    def kubeconfig(self, user: str, *, port: int | None = None, **credentials: Any) -> Path:
        authority = base64.b64encode(self.certificate.cert.read_bytes()).decode()
        server = {
            "server": f"https://{self.address}:{port or self.port}",
            "certificate-authority-data": authority,
        }
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": server}],
            "users": [{"name": user, "user": credentials or {"token": self._tokens[user]}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
            "current-context": "sandbox",
        }
        path = self.folder / f"{user}-{port or self.port}.kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(content))
        return path

    async def start(self, *, controllers: bool = True, node_grace: str = "50s") -> None:
        self._programs = await installed(CONTROL_PLANE)
        lines = (f"{token},{user},{user},system:masters\n" for user, token in self._tokens.items())
        (self.folder / "tokens.csv").write_text("".join(lines))
        (self.folder / "audit-policy.json").write_text(json.dumps(_AUDIT_POLICY))
        peer = f"http://{LOOPBACK}:{free_port()}"
        await self._run(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        await self.start_api_server()
        if controllers:
            alone = (f"--kubeconfig={self.admin_kubeconfig}", "--secure-port=0", "--leader-elect=false")
            await self._run(
                "kube-controller-manager",
                *alone,
                f"--node-monitor-grace-period={node_grace}",
                "--kube-api-qps=200",
                "--kube-api-burst=300",
                f"--root-ca-file={self.certificate.cert}",
                f"--service-account-private-key-file={self.certificate.key}",
            )
            await self._run("kube-scheduler", *alone)

    async def start_api_server(self) -> None:
        key = self.certificate.key
        await self._run(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--bind-address={self.address}",
            f"--advertise-address={self.address}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--service-cluster-ip-range={self._services}",
            "--kubelet-preferred-address-types=InternalIP",
            f"--tls-cert-file={self.certificate.cert}",
            f"--tls-private-key-file={key}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--audit-policy-file=audit-policy.json",
            f"--audit-log-path={self.audit_log}",
        )
        await until(self._is_ready, "the API server to be ready", 120)

    async def stop_api_server(self) -> None:
        await self._daemons.stop("kube-apiserver")

    async def stop(self) -> None:
        if self.kubelet:
            self.kubelet.cancel()
            await asyncio.gather(self.kubelet, return_exceptions=True)
        await self.client.aclose()
        await self._daemons.stop_all()

    async def _run(self, program: str, *flags: str) -> None:
        on_arm = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine == "aarch64" else {}
        await self._daemons.start(self._programs / program, *flags, **on_arm)

    def check_running(self) -> None:
        if self.kubelet and self.kubelet.done():
            self.kubelet.result()
        self._daemons.check_running()

    async def _is_ready(self) -> bool:
        self.check_running()
        try:
            await self.client.read("/readyz", accept="*/*", seconds=3)
        except ApiError:
            return False
        return True
