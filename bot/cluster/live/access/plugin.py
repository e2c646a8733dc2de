"""Asks a kubeconfig's exec plugin for credentials, in client-go's ExecCredential protocol."""

import base64
import os
import shutil
import sys
from contextlib import nullcontext
from datetime import datetime
from typing import Annotated, Any

import msgspec

from bot.cluster.live.access import plugin_process, terminal
from bot.cluster.live.access.entries import Chosen, Cluster, Entry, Plugin, Proof
from bot.cluster.live.access.fields import bearer
from bot.errors import UserError

_EXTENSION = "client.authentication.k8s.io/exec"


class _Status(Entry, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


class _Credential(Entry, rename="camel"):
    api_version: str = ""
    status: _Status | None = None


async def ask(plugin: Plugin, chosen: Chosen, authority: bytes) -> Proof:
    who = f"the plugin {plugin.command}"
    interactive = plugin.interactive_mode != "Never" and terminal.is_terminal(sys.stdin)
    if plugin.interactive_mode == "Always" and not interactive:
        raise UserError(f"{who} has interactiveMode: Always, and standard input is not a terminal")
    # A bare name is looked for in the bot's own PATH, whatever the plugin's `env` says.
    program = shutil.which(
        chosen.user_file.parent / plugin.command if "/" in plugin.command else plugin.command
    )
    if not program:
        raise UserError(f"{who} is not installed, or not executable. {plugin.install_hint}".strip())
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _described(chosen.cluster, authority)
    request = {"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}
    environment = {
        **os.environ,
        **{each.name: each.value for each in plugin.env},
        "KUBERNETES_EXEC_INFO": msgspec.json.encode(request).decode(),
    }
    async with terminal.lent() if interactive else nullcontext():
        printed = await plugin_process.run(who, [str(program), *plugin.args], environment, interactive)
    return _proof(who, printed, plugin.api_version)


def _described(cluster: Cluster, authority: bytes) -> dict[str, Any]:
    fields = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(authority).decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((each.extension for each in cluster.extensions if each.name == _EXTENSION), None)
    return {name: value for name, value in fields.items() if value} | {"config": config}


def _proof(who: str, printed: bytes, version: str) -> Proof:
    try:
        credential = msgspec.json.decode(printed, type=_Credential)
    except msgspec.DecodeError as error:  # which names a place, and never quotes the output
        raise UserError(f"{who} printed no ExecCredential in JSON: {error}") from None
    if credential.api_version != version:
        raise UserError(
            f"{who} answered in {credential.api_version!r}, and the kubeconfig asks for {version}"
        )
    status = credential.status or _Status()
    certificate, key = status.client_certificate_data or "", status.client_key_data or ""
    if bool(certificate) != bool(key) or not (status.token or key):
        raise UserError(f"{who} gave half a key pair, or neither a token nor a certificate")
    return Proof(
        authorization=bearer(status.token or ""),
        certificate=certificate.encode(),
        key=key.encode(),
        expiry=status.expiration_timestamp,
    )
