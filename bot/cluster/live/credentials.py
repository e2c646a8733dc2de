"""Finds a cluster's address and credentials as kubectl does, and knows when to fetch them again."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from bot.cluster.live.access import fields, pod, refusals
from bot.cluster.live.access.entries import Chosen, Context, Proof
from bot.cluster.live.access.kubeconfig import Kubeconfig
from bot.cluster.live.access.transport import Route
from bot.errors import UserError

_REREAD_FILES = timedelta(minutes=1)
_RENEW_AFTER = 0.8  # of a plugin's credentials' life
_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Access:
    server: str
    route: Route
    authorization: str = field(repr=False)
    impersonation: tuple[tuple[str, str], ...]
    renew_at: datetime
    good_until: datetime  # before this, a request need not wait for the renewal


@dataclass(frozen=True)
class Source:
    """With neither a kubeconfig nor a context: the current context, else the cluster the bot runs in.

    The choice is made once, so that `kubectl config use-context` cannot redirect a running bot.
    """

    kubeconfig: Path | None = None
    context: str | None = None

    @cached_property
    def in_cluster(self) -> bool:
        if self.kubeconfig or self.context or not pod.inside():
            return False
        return not self._beside_account.chooses_a_cluster

    @property
    def file(self) -> str:
        default = os.path.expanduser("~/.kube/config")  # noqa: PTH111 (pathlib raises where there is no home)
        return str(self.kubeconfig or os.environ.get("KUBECONFIG") or default)

    def context_name(self) -> str:
        """Also checks that the kubeconfig can be used, without contacting anything."""
        self._choose()
        return "in-cluster" if self.in_cluster else self._context

    def namespace(self) -> str:
        return self._choose().namespace or pod.namespace() or "default"

    async def load(self) -> Access:
        chosen = self._choose()
        cluster, server = chosen.cluster, fields.server_of(chosen.cluster)
        authority, proof, renewal = b"", Proof(), None
        if server.startswith("https:"):  # kubectl sends no credentials in the clear
            named = (cluster.certificate_authority, cluster.certificate_authority_data)
            authority = fields.content("certificate-authority", *named, chosen.cluster_file)
            proof, renewal = await _prove(chosen, authority)
        reread = min(datetime.now(UTC) + _REREAD_FILES, proof.expiry or _NEVER)
        verify = not cluster.insecure_skip_tls_verify
        return Access(
            server,
            Route(
                cluster.proxy_url, cluster.tls_server_name, verify, authority, proof.certificate, proof.key
            ),
            proof.authorization,
            fields.impersonation(chosen.user),
            renew_at=renewal or reread,
            good_until=(proof.expiry or _NEVER) if renewal else reread,
        )

    @property
    def _paths(self) -> list[Path]:
        if self.kubeconfig and self.kubeconfig.expanduser().exists():
            return [self.kubeconfig.expanduser()]
        return [Path(each) for each in self.file.split(os.pathsep) if each]

    @cached_property
    def _beside_account(self) -> Kubeconfig:
        """A pod's user may have no home, or one that it may not enter."""
        has_files = os.environ.get("KUBECONFIG") or os.access(self.file, os.F_OK)
        return Kubeconfig(self._paths if has_files else ())

    @cached_property
    def _context(self) -> str:
        return self.context or Kubeconfig(self._paths).current_context

    def _choose(self) -> Chosen:
        if self.in_cluster:
            files = self._beside_account
            return pod.account(files.contexts.get(files.current_context, Context()).namespace)
        merged, name = Kubeconfig(self._paths), self._context
        if name not in merged.contexts:
            if not any(path.exists() for path in self._paths):
                raise UserError(
                    f"There is no kubeconfig at {self.file}. Name the file that reaches the cluster."
                )
            wanted = f"no context {name}" if name else "no current context"
            raise UserError(
                f"{self.file} has {wanted}. Choose one of: {', '.join(merged.contexts) or '(it has none)'}."
            )
        try:
            chosen = merged.choose(name)
            refusals.check_cluster(chosen.cluster)
            refusals.check_user(chosen.user)
        except UserError as error:
            raise UserError(f"The context {name} of {self.file} cannot be used: {error}.") from None
        return chosen


async def _prove(chosen: Chosen, authority: bytes) -> tuple[Proof, datetime | None]:
    """And, for a plugin, when to run it again. As in kubectl, credentials that are written down come first."""
    user, proof = chosen.user, fields.written_proof(chosen.user, chosen.user_file)
    if user.exec and not (proof.authorization or proof.certificate):
        from bot.cluster.live.access import plugin

        proof, now = await plugin.ask(user.exec, chosen, authority), datetime.now(UTC)
        # A plugin that names no expiry is asked again only once its credentials are refused.
        return proof, now + (proof.expiry - now) * _RENEW_AFTER if proof.expiry else _NEVER
    if user.auth_provider and not proof.authorization:
        from bot.cluster.live.access import oidc

        login = await oidc.log_in(user.auth_provider.config, chosen)
        proof.authorization, proof.expiry = login.authorization, login.expiry
    return proof, None
