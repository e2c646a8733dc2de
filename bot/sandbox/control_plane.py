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
from bot.errors import UserError
from bot.sandbox.certificates import make_certificate
from bot.sandbox.processes import LOOPBACK, free_port, kill, spawn, until
from bot.sandbox.programs import CONTROL_PLANE, installed

BOT_USER = "svcat-bot"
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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.certificate = make_certificate(folder)
        self.audit_log = folder / "api-audit.jsonl"  # the bot's writes, as the API server saw them
        self._tokens = {user: secrets.token_hex(16) for user in ("admin", BOT_USER)}
        self.admin_kubeconfig = self.kubeconfig("admin")
        self.bot_kubeconfig = self.kubeconfig(BOT_USER)
        self.client = Client(Source(self.admin_kubeconfig))
        self._etcd = f"http://{LOOPBACK}:{free_port()}"
        self.kubelet: asyncio.Task[None] | None = None
        self._programs = Path()
        self._processes: dict[str, asyncio.subprocess.Process] = {}

    def kubeconfig(self, user: str, *, port: int | None = None, **credentials: Any) -> Path:
        authority = base64.b64encode(self.certificate.cert.read_bytes()).decode()
        server = {
            "server": f"https://{LOOPBACK}:{port or self.port}",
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

    async def start(self, *, controllers: bool = True) -> None:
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
            await self._run("kube-controller-manager", *alone, "--kube-api-qps=200", "--kube-api-burst=300")
            await self._run("kube-scheduler", *alone)

    async def start_api_server(self) -> None:
        key = self.certificate.key
        await self._run(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            # The API server dials cluster IPs, so this range keeps every dial on loopback.
            "--service-cluster-ip-range=127.77.0.0/16",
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
        await kill(self._processes.pop("kube-apiserver"))

    async def stop(self) -> None:
        if self.kubelet:
            self.kubelet.cancel()
            await asyncio.gather(self.kubelet, return_exceptions=True)
        await self.client.aclose()
        while self._processes:
            await kill(self._processes.popitem()[1])

    async def _run(self, program: str, *flags: str) -> None:
        log = self.folder / f"{program}.log"
        # Without the user's environment: no proxy, no KUBECONFIG, no ETCD_ setting.
        environment = {"PATH": os.defpath, "HOME": str(self.folder)}
        environment |= {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine == "aarch64" else {}
        self._processes[program] = await spawn(
            self._programs / program, *flags, log=log, cwd=self.folder, env=environment
        )

    def check_running(self) -> None:
        if self.kubelet and self.kubelet.done():
            self.kubelet.result()
        for program, process in self._processes.items():
            if process.returncode is not None:
                last_words = (self.folder / f"{program}.log").read_text(errors="replace")[-600:]
                raise UserError(f"{program} stopped with status {process.returncode}:\n{last_words}")

    async def _is_ready(self) -> bool:
        self.check_running()
        try:
            await self.client.read("/readyz", accept="*/*", seconds=3)
        except ApiError:
            return False
        return True
