"""What a kubeconfig's fields mean on the wire."""

import base64
from pathlib import Path
from urllib.parse import quote

from bot.cluster.live.access.entries import Cluster, Proof, User
from bot.errors import UserError


def server_of(cluster: Cluster) -> str:
    """With its path prefix. As in kubectl, no scheme means plain HTTP."""
    scheme, _, rest = cluster.server.partition("?")[0].partition("#")[0].rpartition("://")
    return f"{scheme.lower() or 'http'}://{rest.rstrip('/')}"


def decoded(field: str, data: str) -> bytes:
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise UserError(f"its {field} is not base64") from None


def content(field: str, path: str, data: str, kubeconfig: Path) -> bytes:
    """Of a field that names a file, or has its content in `-data`."""
    if data or not path:
        return decoded(f"{field}-data", data)
    try:
        return (kubeconfig.parent / path).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read the {field} {kubeconfig.parent / path}: {error.strerror}") from None


def bearer(token: str) -> str:
    token = token.strip()
    if not token.isprintable():
        raise UserError("the token has a line break or another control character in it")
    return token and f"Bearer {token}"


def written_proof(user: User, kubeconfig: Path) -> Proof:
    """The credentials that need no program and no login."""
    proof = Proof(authorization=bearer(_token(user, kubeconfig)))
    if user.username:
        proof.authorization = (
            "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        )
    if user.client_certificate or user.client_certificate_data:
        proof.certificate = content(
            "client-certificate", user.client_certificate, user.client_certificate_data, kubeconfig
        )
        proof.key = content("client-key", user.client_key, user.client_key_data, kubeconfig)
    return proof


def _token(user: User, kubeconfig: Path) -> str:
    """The file is the fresher of the two."""
    try:
        token = content("tokenFile", user.token_file, "", kubeconfig).decode(errors="replace").strip()
    except UserError:
        if not user.token:
            raise
        token = ""
    if user.token_file and not (token or user.token):
        raise UserError(f"the tokenFile {kubeconfig.parent / user.token_file} is empty")
    return token or user.token


def impersonation(user: User) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-User", user.as_user)] if user.as_user else []
    headers += [("Impersonate-Uid", user.as_uid)] if user.as_uid else []
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        name = quote(key, safe="!#$&'*+^`|")
        headers += [(f"Impersonate-Extra-{name}", value) for value in values]
    if not all(value.isprintable() for _, value in headers):
        raise UserError("a name to impersonate has a line break or another control character in it")
    return tuple(headers)
