"""Requests to a forge: the token, rate limits, pages, and errors that name their cause."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import msgspec

from bot import outbound
from bot.errors import UserError
from bot.forges.forge import ForgeError
from bot.outbound import MIB, Answer, OutboundError
from bot.settings.loading import read_credential
from bot.settings.repositories import Repository

T = TypeVar("T")

_SECONDS = 30
_LONGEST_WAIT = 5  # someone is waiting for the card
_TRIES = 3
_MOST_PAGES = 200
_CURES = {
    401: "Is the token right, and not expired?",
    403: "May the token write to the repository and its pull requests?",
    404: "Does it exist, and may the token see it?",
}

# A limit is the token's, whichever repository met it, and GitHub bans those who keep asking.
_limited_until: dict[tuple[str, Path], float] = {}


class Refusal(ForgeError):
    """The forge answered, and did nothing."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, entry: Repository, headers: Mapping[str, str]) -> None:
        self._entry, self._headers = entry, headers
        self.host = outbound.host_of(entry.api)

    async def send(
        self,
        what: str,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        limit: int = 16 * MIB,
    ) -> Answer:
        """`what` completes "Cannot …". Only a request that a rate limit turned away is sent again."""
        writes, key = method != "GET", (self._entry.api, self._entry.token_file)
        for _ in range(_TRIES):
            wait = _limited_until.get(key, 0) - time.monotonic()
            if wait > _LONGEST_WAIT:
                break
            await asyncio.sleep(max(wait, 0))
            try:
                token = read_credential(self._entry.token_file)
                answer = await outbound.request(
                    method,
                    f"{self._entry.api}/{path}",
                    headers={**self._headers, **(headers or {}), "Authorization": f"Bearer {token}"},
                    params=params,
                    json=json,
                    ca_file=self._entry.ca_file,
                    seconds=_SECONDS,
                    limit=limit,
                )
            except UserError as error:
                raise ForgeError(f"Cannot {what} without a token. {error}") from None
            except OutboundError as error:
                raise ForgeError(f"Cannot {what}: {error}.", outcome_unknown=writes and error.sent) from None
            if answer.ok:
                return answer
            if (asked := _wait_asked(answer)) is None:
                message = f"Cannot {what}: {self.host} answers {_reason(answer, token)}"
                if answer.status >= 500 or answer.status == 408:
                    raise ForgeError(message, outcome_unknown=writes)
                raise Refusal(message, answer.status)
            wait = min(asked, 3600)
            _limited_until[key] = time.monotonic() + wait
        raise ForgeError(f"Cannot {what}: the rate limit of {self.host} lasts another {max(wait, 1):.0f} s.")

    async def call(self, shape: type[T], what: str, method: str, path: str, **options: Any) -> T:
        answer = await self.send(what, method, path, **options)
        return self.decode(shape, what, answer, written=method != "GET")

    def decode(self, shape: type[T], what: str, answer: Answer, *, written: bool = False) -> T:
        try:
            return msgspec.json.decode(answer.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ForgeError(
                f"Cannot {what}: {self.host} does not answer as {self._entry.forge} does. "
                "Are `forge` and `api_url` right?",
                outcome_unknown=written,
            ) from None

    async def pages(self, shape: type[T], what: str, path: str, **params: str) -> AsyncIterator[T]:
        for _ in range(_MOST_PAGES):
            answer = await self.send(what, "GET", path, params=params)
            yield self.decode(shape, what, answer)
            following = re.search(r'<([^>]*)>;\s*rel="next"', answer.headers.get("Link", ""))
            if not following:
                return
            # Only the link's query is taken: its host need not be the one that may have the token.
            params = dict(parse_qsl(urlsplit(following[1]).query))
        raise ForgeError(f"Cannot {what}: it takes over {_MOST_PAGES} pages.")


def _wait_asked(answer: Answer) -> float | None:
    """In seconds, or None if the refusal is not a rate limit's. GitHub's can be a 403."""
    if answer.status not in (403, 429):
        return None
    if answer.retry_after is not None:
        return answer.retry_after
    reset = answer.headers.get("X-RateLimit-Reset", "")
    if answer.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    return 60 if answer.status == 429 or b"rate limit" in answer.body.lower() else None


def _reason(answer: Answer, token: str) -> str:
    if 300 <= answer.status < 400:
        return f"{answer.status}, a redirect, which the token does not follow. Has the repository moved?"
    try:
        body = msgspec.json.decode(answer.body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError):
        body = {}
    said = " ".join(
        _words([body.get(key) for key in ("message", "error", "error_description", "errors")]).split()
    )
    said = said.replace(token, "…")[:300].rstrip(".")
    return f"{answer.status}{said and f' ({said})'}. {_CURES.get(answer.status, '')}".strip()


def _words(said: Any) -> str:
    if isinstance(said, dict):
        return _words(said.get("message") or list(said.values()))
    return " ".join(map(_words, said)) if isinstance(said, list) else str(said or "")
