"""Finds a cluster's address and credentials, and knows when to fetch them again."""

import asyncio
import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.cluster.live.kubernetes import Configuration, config
from bot.errors import UserError

_PLUGIN_SECONDS = 30
_REREAD_FILES = timedelta(minutes=1)
_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Source:
    """With neither a kubeconfig nor a context: the cluster the bot runs in, else the current context."""

    kubeconfig: Path | None = None
    context: str | None = None

    @property
    def in_cluster(self) -> bool:
        return not self.kubeconfig and not self.context and "KUBERNETES_SERVICE_HOST" in os.environ

    @property
    def file(self) -> str:
        return str(self.kubeconfig or os.environ.get("KUBECONFIG") or Path("~/.kube/config").expanduser())

    def context_name(self) -> str:
        """Also checks that the kubeconfig can be used, without contacting anything."""
        if self.in_cluster:
            return "in-cluster"
        if not any(Path(path).is_file() for path in self.file.split(os.pathsep)):
            raise UserError(f"There is no kubeconfig at {self.file}. Name the file that reaches the cluster.")
        try:
            merged = config.kube_config.KubeConfigMerger(self.file).config
            content = merged.value if merged else {}
            names = [context["name"] for context in content.get("contexts") or ()]
            name = self.context or content.get("current-context")
        except Exception as error:
            # The parser's own message can quote a line that holds a token.
            raise UserError(f"{self.file} is not a kubeconfig ({type(error).__name__}).") from error
        if name not in names:
            wanted = f"no context {name}" if name else "no current context"
            raise UserError(
                f"{self.file} has {wanted}. Choose one of: {', '.join(names) or '(it has none)'}."
            )
        return str(name)

    async def load(self) -> tuple[Configuration, datetime]:
        """The configuration, and the moment at which to load it again."""
        configuration, now = Configuration(), datetime.now(UTC)
        renew_at = now + _REREAD_FILES
        if self.in_cluster:
            config.load_incluster_config(client_configuration=configuration, try_refresh_token=False)
        else:
            async with asyncio.timeout(_PLUGIN_SECONDS):
                loader = await config.load_kube_config(
                    self.file, self.context, configuration, persist_config=False
                )
            if loader._user and "exec" in loader._user:
                # A plugin that names no expiry is asked again only once its credentials are refused.
                expiry = getattr(loader, "exec_plugin_expiry", None)
                renew_at = now + (expiry - now) * 0.8 if expiry else _NEVER
        configuration.trust_env = False  # HTTPS_PROXY is for Slack; a cluster's proxy is its `proxy-url`
        configuration.disable_strict_ssl_verification = True  # some managed clusters' CAs fail it
        configuration.connection_pool_maxsize = 0  # watches must never make a write wait for a connection
        return configuration, renew_at
