"""Refuses what kubectl refuses, and what the bot cannot follow. It quotes no address, which can hold a password."""

from urllib.parse import SplitResult, urlsplit

from bot.cluster.live.access.entries import Cluster, Plugin, User
from bot.cluster.live.access.fields import decoded, server_of
from bot.errors import UserError

_PLUGIN_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")


def check_cluster(cluster: Cluster) -> None:
    if _address(server_of(cluster), "server", ("https", "http")).username:
        raise UserError("a name or password in its server address is not supported; put them under the user")
    if cluster.proxy_url:
        if cluster.proxy_url.lower().startswith("socks"):
            raise UserError(
                "a SOCKS proxy-url is not supported; use an HTTP proxy, or `ssh -L` with tls-server-name"
            )
        _address(cluster.proxy_url, "proxy-url", ("https", "http"))
    _one_form("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)
    has_authority = cluster.certificate_authority or cluster.certificate_authority_data
    if cluster.insecure_skip_tls_verify and has_authority and server_of(cluster).startswith("https:"):
        raise UserError("it has both insecure-skip-tls-verify and a certificate authority; remove one")


def check_user(user: User) -> None:
    if not user.as_user and (user.as_uid or user.as_groups or user.as_user_extra):
        raise UserError("it has as-uid, as-groups or as-user-extra without `as`")
    if (user.token or user.token_file) and (user.username or user.password):
        raise UserError("it has both a token and username or password; remove one")
    if user.client_certificate or user.client_certificate_data:
        _one_form("client-certificate", user.client_certificate, user.client_certificate_data)
        _one_form("client-key", user.client_key, user.client_key_data)
        if not (user.client_key or user.client_key_data):
            raise UserError("its client certificate has no client-key")
    if user.exec and user.auth_provider:
        raise UserError("it has both exec and auth-provider; remove one")
    if user.exec:
        _check_plugin(user.exec)
    if user.auth_provider and user.auth_provider.name != "oidc":
        raise UserError(
            f"the auth-provider {user.auth_provider.name} is not supported, nor by kubectl since 1.26; "
            "use an exec plugin such as gke-gcloud-auth-plugin or kubelogin"
        )


def _check_plugin(plugin: Plugin) -> None:
    if not plugin.command:
        raise UserError("its exec plugin has no command")
    if plugin.api_version not in _PLUGIN_VERSIONS:
        raise UserError(
            f"its exec plugin's apiVersion {plugin.api_version!r} is not supported; use {_PLUGIN_VERSIONS[0]}"
        )


def _one_form(field: str, path: str, data: str) -> None:
    if path and data:
        raise UserError(f"it has both {field} and {field}-data; remove one")
    decoded(f"{field}-data", data)


def _address(text: str, field: str, schemes: tuple[str, ...]) -> SplitResult:
    try:
        address = urlsplit(text)
        if address.scheme in schemes and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise UserError(f"its {field} is not an address like {schemes[0]}://host:port")
