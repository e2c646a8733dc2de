"""The one Slack Web API client, with errors sorted by what to do about them."""

from typing import Any

import aiohttp
from msgspec import Struct
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient

from bot.errors import UserError
from bot.proxies import proxy_for
from bot.settings.loading import Tokens
from bot.settings.schema import Slack
from bot.slack.blocks import Message

_TIMEOUT = 10
_PASSING = {
    "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited",
    "external_channel_migrating", "org_login_required", "team_added_to_org",
}  # fmt: skip
_TOKEN_REFUSED = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_BAD_TOKEN = "Copy the token again from the Slack app's settings; reinstalling the app issues a new one."
CURES = {
    "not_in_channel": "Invite the bot to the channel: /invite @svcat.",
    "channel_not_found": "Use the channel's id (C…, under its details), and invite the bot if the channel is private.",
    **dict.fromkeys(("is_archived", "is_inactive"), "Unarchive the channel, or choose another."),
    "missing_scope": "Add the manifest's scopes and reinstall the app. The app token needs connections:write.",
    **dict.fromkeys(_TOKEN_REFUSED, _BAD_TOKEN),
}


class SlackError(Exception):
    def __init__(self, code: str, *, passing: bool, retry_after: float | None = None) -> None:
        super().__init__(f"{code}. {CURES[code]}" if code in CURES else code)
        self.code = code
        self.passing = passing  # Slack's trouble or the network's, not the request's
        self.retry_after = retry_after
        self.is_about_token = code in (*_TOKEN_REFUSED, "missing_scope")


class Identity(Struct, frozen=True):
    team: str = ""
    user: str = ""
    bot: str = ""
    url: str = ""
    scopes: tuple[str, ...] = ()
    organisation: str = ""  # on Enterprise Grid


class SlackApi:
    def __init__(self, settings: Slack, tokens: Tokens) -> None:
        self.tokens = tokens
        self.identity = Identity()
        self.proxy = settings.proxy or proxy_for(settings.api_url)
        self._base_url = settings.api_url.rstrip("/") + "/"
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_TIMEOUT))
        self._client = self.new_client(tokens.bot)

    def new_client(self, token: str | None) -> AsyncWebClient:
        # The SDK's own retry would post a message twice.
        client = AsyncWebClient(token, self._base_url, _TIMEOUT, session=self._session, retry_handlers=[])
        client.proxy = self.proxy  # the SDK would take HTTPS_PROXY and ignore NO_PROXY
        return client

    async def aclose(self) -> None:
        await self._session.close()

    async def call(
        self, method: str, *, as_form: bool = False, token: str | None = None, **arguments: Any
    ) -> Any:
        headers = {"Authorization": f"Bearer {token}"} if token else None
        try:
            if as_form:
                return await self._client.api_call(method, params=arguments, headers=headers)
            return await self._client.api_call(method, json=arguments, headers=headers)
        except SlackApiError as error:
            raise _sorted(error) from error
        except aiohttp.ClientHttpProxyError as error:  # its own text holds the proxy's password
            reason = f"cannot reach {self._base_url} (the proxy answered HTTP {error.status})"
            raise SlackError(reason, passing=True) from None
        except (SlackClientError, aiohttp.ClientError, TimeoutError, OSError) as error:
            reason = f"cannot reach {self._base_url} ({str(error) or type(error).__name__})"
            raise SlackError(reason, passing=True) from error

    async def identify(self) -> None:
        """Raises `UserError` for a token that Slack refuses, and `SlackError` when Slack is away."""
        for name, method, token in (
            ("SLACK_BOT_TOKEN", "auth.test", None),
            ("SLACK_APP_TOKEN", "apps.connections.open", self.tokens.app),
        ):
            try:
                answer = await self.call(method, as_form=True, token=token)
            except SlackError as error:
                if error.passing:
                    raise
                raise UserError(f"Slack refuses {name}: {error}") from error
            if token is None:
                granted = {key.lower(): value for key, value in answer.headers.items()}.get(
                    "x-oauth-scopes", ""
                )
                names = (answer.get(key) or "" for key in ("team_id", "user_id", "bot_id", "url"))
                team, user, bot, url = names
                scopes = tuple(filter(None, granted.replace(" ", "").split(",")))
                self.identity = Identity(team, user, bot, url, scopes, answer.get("enterprise_id") or "")

    async def post(self, channel: str, message: Message, **more: Any) -> tuple[str, str]:
        quiet: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
        answer = await self.call("chat.postMessage", channel=channel, **_content(message), **quiet, **more)
        return answer["channel"], answer["ts"]

    async def update(self, channel: str, ts: str, message: Message) -> None:
        await self.call("chat.update", channel=channel, ts=ts, **_content(message))

    async def upload(self, name: str, title: str, text: str, channel: str, thread: str = "") -> None:
        """Takes the scope files:write, and a channel's id."""
        content = text.encode()
        ticket = await self.call(
            "files.getUploadURLExternal", as_form=True, filename=name, length=len(content)
        )
        try:
            async with self._session.post(ticket["upload_url"], data=content, proxy=self.proxy) as response:
                if response.status != 200:
                    raise SlackError(f"the upload got HTTP {response.status}", passing=True)
        except (aiohttp.ClientError, TimeoutError) as error:
            # The address is a credential, and an error's text can hold it.
            raise SlackError(f"the upload failed ({type(error).__name__})", passing=True) from None
        files = [{"id": ticket["file_id"], "title": title}]
        place: dict[str, Any] = {"channel_id": channel, **({"thread_ts": thread} if thread else {})}
        await self.call("files.completeUploadExternal", files=files, **place)

    async def whisper(
        self, message: Message, user: str, channel: str | None, response_url: str | None
    ) -> None:
        """Answer one person privately, leaving the message they clicked as it is."""
        if response_url:
            body = {
                "response_type": "ephemeral",
                "replace_original": False,
                "text": message.text,
                "blocks": message.blocks,
            }
            try:
                async with self._session.post(response_url, json=body, proxy=self.proxy) as response:
                    if response.status == 200:
                        return
            except (aiohttp.ClientError, TimeoutError):
                pass
        if channel:
            await self.call("chat.postEphemeral", channel=channel, user=user, **_content(message))


def _content(message: Message) -> dict[str, Any]:
    return {"text": message.text, "blocks": message.blocks, "parse": "none", "link_names": False}


def _sorted(error: SlackApiError) -> SlackError:
    response: Any = error.response
    status = getattr(response, "status_code", None) or getattr(response, "status", 0)
    data = getattr(response, "data", None)
    code = str(data.get("error") or "") if isinstance(data, dict) else ""
    if status == 429:
        wait = str({key.lower(): value for key, value in response.headers.items()}.get("retry-after", ""))
        return SlackError("ratelimited", passing=True, retry_after=float(wait) if wait.isdecimal() else 30)
    return SlackError(code or f"HTTP {status}", passing=status >= 500 or not code or code in _PASSING)
