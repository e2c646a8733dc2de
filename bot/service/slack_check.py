"""`doctor`'s look at Slack. It posts nothing that anyone sees."""

from collections.abc import AsyncIterator
from contextlib import aclosing

import aiohttp

from bot.model.checkups import Result
from bot.model.words import count, listing
from bot.remediation import policy
from bot.settings.loading import load_tokens
from bot.settings.schema import Settings
from bot.slack.api import SlackApi, SlackError
from bot.slack.socket_address import HANDSHAKE_SECONDS, host_of, new_address, open_socket

_OPTIONAL_SCOPES = {
    "files:write": "a post-mortem comes as private text, not as a file",
    "users:read": "a post-mortem names people by their ids",
}


async def check(settings: Settings) -> AsyncIterator[Result]:
    async with aclosing(SlackApi(settings.slack, load_tokens(settings.slack))) as api:
        await api.identify()
        grid = f" of organisation {api.identity.organisation}" if api.identity.organisation else ""
        yield Result("ok", "Slack tokens", f"both are accepted, for workspace {api.identity.team}{grid}")
        yield await _socket(api)
        groups = [id for id in (*policy.for_anything(settings), *settings.viewers) if id.startswith("S")]
        needed = {"chat:write", "commands", *(["usergroups:read"] if groups else [])}
        if not api.identity.scopes:
            yield Result(
                "warn", "Slack scopes", f"Slack did not name them. The bot needs {listing(sorted(needed))}."
            )
        elif missing := sorted(needed - set(api.identity.scopes)):
            yield Result(
                "FAIL",
                "Slack scopes",
                f"{listing(missing)} missing. Add under OAuth & Permissions, and reinstall the app.",
            )
        else:
            yield Result("ok", "Slack scopes", listing(sorted(needed)))
        for scope, without in _OPTIONAL_SCOPES.items():
            if api.identity.scopes and scope not in api.identity.scopes:
                yield Result("ok", "Slack scopes", f"{scope} is optional and not granted, so {without}")
        if grid and api.identity.scopes and "users:read" not in api.identity.scopes:
            loss = "colleagues from your other workspaces are refused, unless slack.teams lists those"
            yield Result("warn", "Slack scopes", f"users:read is not granted, so {loss}.")
        routed = [each.channel for each in settings.routes] + [each.channel for each in settings.digests]
        for channel in dict.fromkeys(
            filter(None, [settings.slack.channel, *routed, *settings.annotation_channels])
        ):
            yield await _channel(api, channel)
        for group in dict.fromkeys(groups):
            try:
                members = (await api.call("usergroups.users.list", as_form=True, usergroup=group))["users"]
                yield Result("ok", f"User group {group}", count(len(members), "member"))
            except SlackError as error:
                yield Result("FAIL", f"User group {group}", f"nobody in it can approve: {error}")


async def _socket(api: SlackApi) -> Result:
    """Slack may send a click to any open socket, so this one is closed at the greeting and acknowledges nothing."""
    try:
        address = await new_address(api)
        async with (
            aiohttp.ClientSession() as session,
            await open_socket(session, address, proxy=api.proxy) as socket,
        ):
            greeting = await socket.receive_json(timeout=HANDSHAKE_SECONDS)
    except SlackError as error:
        return Result("FAIL", "Slack socket", str(error))
    except (aiohttp.ClientError, OSError, TypeError, ValueError):  # it was closed, silent, or not Slack
        greeting = {}
    if greeting.get("type") != "hello":
        cure = "Check that Socket Mode is on, and that the proxy passes WebSockets."
        return Result("FAIL", "Slack socket", f"{host_of(address)} did not greet the bot. {cure}")
    text = f"{host_of(address)} opens; the app has {count(greeting.get('num_connections', 1) - 1, 'other connection')}"
    return Result("ok", "Slack socket", text)


async def _channel(api: SlackApi, channel: str) -> Result:
    """A private note to the bot itself tests the channel without the scope to read it, and nobody sees it."""
    try:
        await api.call("chat.postEphemeral", channel=channel, user=api.identity.user, text="svcat-bot doctor")
    except SlackError as error:
        cure = " Invite the bot: /invite @svcat." if error.code == "user_not_in_channel" else ""
        return Result("FAIL", f"Channel {channel}", f"{error}{cure}")
    return Result("ok", f"Channel {channel}", "the bot can post there")
