"""The fields of a kubeconfig. They hold secrets, so no repr shows them."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec


class Entry(msgspec.Struct, rename="kebab", kw_only=True):
    def __repr__(self) -> str:
        return type(self).__name__


class Extension(Entry):
    name: str = ""
    extension: Any = None


class Cluster(Entry):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[Extension] = []


class Variable(Entry):
    name: str
    value: str = ""


class Plugin(Entry, rename="camel"):
    command: str = ""
    args: list[str] = []
    env: list[Variable] = []
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["", "Never", "IfAvailable", "Always"] = ""


class AuthProvider(Entry):
    name: str = ""
    config: dict[str, str] = {}


class User(Entry):
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}
    exec: Plugin | None = None
    auth_provider: AuthProvider | None = None


class Context(Entry):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class Chosen(Entry):
    """A context with its entries, and the files that their relative paths start from."""

    cluster: Cluster
    cluster_file: Path
    user: User
    user_file: Path
    user_name: str = ""
    namespace: str = ""


class Proof(Entry):
    """What shows the server who is calling."""

    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""
    expiry: datetime | None = None
