"""Webhooks, signed as Standard Webhooks specifies."""

import base64
import hmac
import time

import msgspec

from bot import outbound
from bot.errors import UserError
from bot.model.notices import Notice
from bot.settings.loading import read_credential
from bot.settings.notifiers import Webhook

_SHORTEST_KEY = 24


class WebhookTransport:
    wakes_people = False
    per_second = 10.0
    refusal: int | None = None
    gone: int | None = 410

    def __init__(self, receiver: Webhook) -> None:
        self._receiver = receiver

    def check_credential(self) -> None:
        self._keys()

    async def send(self, notice: Notice) -> outbound.Answer:
        body, timestamp = msgspec.json.encode(notice), int(time.time())
        headers = {
            "Content-Type": "application/json",
            "webhook-id": notice.id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": " ".join(signature(key, notice.id, timestamp, body) for key in self._keys()),
        }
        receiver = self._receiver
        return await outbound.request(
            "POST", receiver.url, headers=headers, body=body, ca_file=receiver.ca_file
        )

    def _keys(self) -> list[bytes]:
        """Several while a secret is being rotated."""
        file = self._receiver.secret_file
        keys = [_decoded(secret) for secret in read_credential(file).split()]
        if any(len(key) < _SHORTEST_KEY for key in keys):
            raise UserError(
                f"{file} must hold whsec_ and at least {_SHORTEST_KEY} bytes in base64. "
                'Make a secret with: echo "whsec_$(openssl rand -base64 32)"'
            )
        return keys


def signature(key: bytes, id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _decoded(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        return b""
