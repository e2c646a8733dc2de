"""The `oidc` auth-provider. A refresh token may be good only once, so its successor goes into the kubeconfig."""

import asyncio
import base64
import fcntl
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote_plus, urlencode

import msgspec
import structlog
import yaml

from bot import outbound
from bot.cluster.live.access.entries import Chosen, Entry, Proof
from bot.cluster.live.access.fields import bearer, content
from bot.cluster.live.access.kubeconfig import parse
from bot.cluster.live.access.unnamed_files import unnamed_file
from bot.errors import UserError

log = structlog.get_logger()

_MARGIN_SECONDS = 10
_LOCK_SECONDS = 45
# Successors that a read-only file, such as a mounted Secret, could not take. By the refresh token that it holds.
_unwritten: dict[str, dict[str, str]] = {}


class _Answer(Entry, rename=None):
    token_endpoint: str = ""
    id_token: str = ""
    refresh_token: str | None = None
    error: str = ""


async def log_in(config: dict[str, str], chosen: Chosen) -> Proof:
    token = config.get("id-token", "")
    if _is_stale(token):
        renewal = asyncio.create_task(_renew(chosen.user_file, chosen.user_name))
        try:
            token = await asyncio.shield(renewal)
        except asyncio.CancelledError:
            await asyncio.gather(renewal, return_exceptions=True)  # the old token may be spent already
            raise
    return Proof(authorization=bearer(token), expiry=datetime.fromtimestamp(_good_until(token), UTC))


def _good_until(token: str) -> float:
    try:
        claims = msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return min(float(claims.get("exp", 2**33)), 2**33) - _MARGIN_SECONDS
    except (IndexError, ValueError, TypeError, AttributeError, msgspec.DecodeError):
        return 0


def _is_stale(token: str) -> bool:
    return _good_until(token) <= time.time()


async def _renew(path: Path, user: str) -> str:
    if path.is_fifo():
        raise UserError(f"the oidc id-token has expired, and a new one cannot be kept in the pipe {path}")
    try:
        with path.open("rb") as file:
            await _lock(file)
            # Read again: another cluster's client may have renewed this user meanwhile.
            config = _config_of(user, parse(file.read()))
            written = config.get("refresh-token") or ""
            config |= _unwritten.get(written, {})
            if not _is_stale(config.get("id-token") or ""):
                return str(config["id-token"])
            answer = await _refresh(config, path)
            tokens = {
                "id-token": answer.id_token,
                "refresh-token": answer.refresh_token or config["refresh-token"],
            }
            try:
                _write(path, user, tokens)
            except OSError as error:
                _unwritten[written] = tokens
                if tokens["refresh-token"] != written:
                    log.warning(
                        "the new oidc refresh-token is only in memory, so the next start may need a login",
                        reason=f"cannot write {path}: {error.strerror}",
                    )
            return answer.id_token
    except OSError as error:
        raise UserError(
            f"cannot renew the oidc id-token in {path}: {error.strerror or 'it is locked'}"
        ) from None
    except outbound.OutboundError as error:
        raise UserError(f"cannot renew the oidc id-token: {error}") from None


def _config_of(user: str, document: Any) -> dict[str, Any]:
    for entry in document.get("users") or ():
        if entry.get("name") == user:
            return entry["user"]["auth-provider"].get("config") or {}
    raise UserError(f"cannot renew the oidc id-token: the user {user} has been removed")


def _write(path: Path, user: str, tokens: dict[str, str]) -> None:
    """In place, which keeps links, owner and mode, and leaves no copy of the secrets."""
    with path.open("r+b") as file:
        document = parse(file.read())  # kubectl may have changed it while the provider was asked
        _config_of(user, document).update(tokens)
        file.seek(0)
        file.write(yaml.safe_dump(document, sort_keys=False, encoding="utf-8"))
        file.truncate()


async def _lock(file: BinaryIO) -> None:
    async with asyncio.timeout(_LOCK_SECONDS):
        while True:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                await asyncio.sleep(0.1)


async def _refresh(config: dict[str, Any], path: Path) -> _Answer:
    for needed in ("refresh-token", "idp-issuer-url", "client-id"):
        if not config.get(needed):
            raise UserError(f"the oidc id-token has expired, and there is no {needed} to renew it with")
    field = "idp-certificate-authority"
    with unnamed_file(content(field, config.get(field) or "", config.get(f"{field}-data") or "", path)) as ca:
        discovery = config["idp-issuer-url"].rstrip("/") + "/.well-known/openid-configuration"
        answer = _read(await outbound.request("GET", discovery, ca_file=ca))
        if endpoint := answer.token_endpoint:
            client = {"client_id": config["client-id"], "client_secret": config.get("client-secret") or ""}
            basic = base64.b64encode(":".join(map(quote_plus, client.values())).encode()).decode()
            # Providers take the client's name either in a header or in the form, and do not say which.
            for headers, fields in (({"Authorization": f"Basic {basic}"}, {}), ({}, client)):
                form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"], **fields}
                reply = await outbound.request(
                    "POST",
                    endpoint,
                    headers={"Content-Type": "application/x-www-form-urlencoded", **headers},
                    body=urlencode({name: value for name, value in form.items() if value}).encode(),
                    ca_file=ca,
                )
                answer = _read(reply)
                if reply.ok:
                    break
    if not answer.id_token:
        raise UserError(f"the oidc provider gave no new id-token ({answer.error}); log in again")
    return answer


def _read(reply: outbound.Answer) -> _Answer:
    try:
        answer = msgspec.json.decode(reply.body, type=_Answer)
    except msgspec.DecodeError:
        answer = _Answer()
    answer.error = answer.error or f"status {reply.status}"
    return answer
