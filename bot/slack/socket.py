"""slack-bolt in Socket Mode: acknowledges everything at once, and hands it on."""

import asyncio
import logging
import os
import re
from collections.abc import Awaitable, Coroutine
from typing import Any

import structlog
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.giving_way import note_click
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.clicks import Clicks
from bot.slack.commands import Commands
from bot.slack.interactions import NOT_FOR_YOU, Click
from bot.slack.people import People, Person
from bot.slack.queries import Queries
from bot.slack.socket_address import Connector
from bot.store.database import Deposed, Unavailable

log = structlog.get_logger()

# Seconds, and less than long work pauses for a click. A slower answer follows the acknowledgement.
_ANSWER_WITH_ACK = 0.015
Body = dict[str, Any]


class Socket:
    def __init__(
        self, api: SlackApi, people: People, queries: Queries, commands: Commands, clicks: Clicks
    ) -> None:
        self.other_connections = 0
        self._api = api
        self._people = people
        self._queries = queries
        self._commands = commands
        self._clicks = clicks
        self._tasks: set[asyncio.Task[Any]] = set()
        os.environ.pop("SLACK_CLIENT_ID", None)  # with it set, Bolt switches itself to OAuth
        quiet = logging.getLogger("slack_bolt")
        quiet.setLevel(logging.ERROR)

        async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
            """Bolt's default would call Slack inside the first click's three seconds."""
            return AuthorizeResult(
                enterprise_id=enterprise_id,
                team_id=team_id,
                bot_user_id=api.identity.user,
                bot_id=api.identity.bot,
            )

        app = AsyncApp(
            name="svcat-bot",  # without one, Bolt walks the stack and every module to find a name
            client=api.new_client(None),
            authorize=authorize,
            logger=quiet,
            request_verification_enabled=False,
            # The listeners hand their work on and return. Otherwise Bolt polls for each acknowledgement.
            process_before_response=True,
        )
        app.action(re.compile(".*"))(self._on_action)
        app.view(re.compile(".*"))(self._on_submission)
        app.command(re.compile(".*"))(self._on_command)
        app.event("app_home_opened")(self._on_home)
        self._handler = AsyncSocketModeHandler(app, api.tokens.app, logger=logging.getLogger("slack_sdk"))
        client = self._handler.client
        client.proxy = api.proxy
        connector = Connector(api, client)
        client.issue_new_wss_url = connector.address  # type: ignore[method-assign]
        client.aiohttp_client_session = connector  # type: ignore[assignment]
        client.message_listeners.append(self._on_message)
        client.on_message_listeners.append(_on_arrival)

    async def run(self) -> None:
        try:
            await self._handler.connect_async()  # type: ignore[no-untyped-call]
            await asyncio.Event().wait()
        finally:
            for task in self._tasks:
                task.cancel()
            await self._handler.close_async()  # type: ignore[no-untyped-call]

    async def is_connected(self) -> bool:
        return await self._handler.client.is_connected()

    async def _on_message(self, client: Any, message: Body, raw: str | None) -> None:
        if message.get("type") == "hello":
            self.other_connections = int(message.get("num_connections") or 1) - 1
            if self.other_connections:
                log.warning(
                    "something else is connected with this app token and will take some of the clicks; "
                    "give each install a Slack app of its own",
                    connections=self.other_connections + 1,
                )

    async def _on_action(self, ack: AsyncAck, body: Body) -> None:
        await ack()
        person, action, view = _person(body), body["actions"][0], body.get("view") or {}
        name = action["action_id"].partition(":")[0]
        value = action.get("value") or (action.get("selected_option") or {}).get("value") or ""
        if action.get("type") == "overflow":  # each option stands for a button
            name, _, value = value.partition(":")
        channel = (body.get("channel") or {}).get("id") or _read_metadata(view)[0]
        click = Click(person, name, value, body.get("trigger_id", ""), channel)
        if view.get("type") == "home":
            self._spawn(_safely(self._answer_at_home(click)))
        else:
            answer = _safely(self._clicks.answer(click))
            self._spawn(self._follow_up(answer, person, channel, body.get("response_url")))

    async def _on_submission(self, ack: AsyncAck, body: Body) -> None:
        await ack()
        person, view = _person(body), body["view"]
        inputs = (each for block in view["state"]["values"].values() for each in block.values())
        entered = next((each.get("value") or each.get("selected_user") or "" for each in inputs), "")
        channel, value = _read_metadata(view)
        click = Click(person, view["callback_id"], value, channel=channel, entered=entered)
        self._spawn(self._follow_up(_safely(self._clicks.answer(click)), person, channel, None))

    async def _answer_at_home(self, click: Click) -> None:
        """There is nowhere to reply, so the tab itself shows the result."""
        await self._clicks.answer(click)
        await self._publish_home(click.person)

    async def _on_command(self, ack: AsyncAck, body: Body) -> None:
        person = Person(body["user_id"], body.get("team_id") or "")
        text, channel = body.get("text") or "", body.get("channel_id") or ""
        answer = self._spawn(_safely(self._commands.answer(person, text, channel)))
        note_click()
        await asyncio.wait([answer], timeout=_ANSWER_WITH_ACK)
        if answer.done() and (message := answer.result()):
            await ack(text=message.text, blocks=message.blocks)
        else:
            await ack()
            self._spawn(self._follow_up(answer, person, channel, body.get("response_url")))

    async def _on_home(self, body: Body, event: Body) -> None:
        if event.get("tab", "home") == "home":
            person = Person(event["user"], event.get("user_team") or body.get("team_id") or "")
            self._spawn(_safely(self._publish_home(person)))

    async def _publish_home(self, person: Person) -> None:
        blocks = (
            await self._queries.home() if await self._people.may_view(person) else b.reply(NOT_FOR_YOU).blocks
        )
        await self._api.call("views.publish", user_id=person.id, view={"type": "home", "blocks": blocks})

    async def _follow_up(
        self, answer: Awaitable[Message | None], person: Person, channel: str | None, url: str | None
    ) -> None:
        if message := await answer:
            try:
                await self._api.whisper(message, person.id, channel, url)
            except SlackError as error:
                log.warning("a private reply was not delivered", reason=str(error))

    def _spawn(self, work: Coroutine[Any, Any, Message | None]) -> asyncio.Task[Message | None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


async def _on_arrival(_: object) -> None:
    note_click()


def _person(body: Body) -> Person:
    # `team` and `enterprise` are the app's. In a shared channel only `user.team_id` tells whose user this is.
    return Person(body["user"]["id"], body["user"].get("team_id") or "")


def _read_metadata(view: Body) -> tuple[str, str]:
    """The channel and the value, as `view_metadata` wrote them."""
    channel, _, value = (view.get("private_metadata") or "").partition(":")
    return channel, value


async def _safely(answer: Awaitable[Message | None]) -> Message | None:
    try:
        return await answer
    except Unavailable as error:
        log.error("a request was turned down, as the database is unavailable", reason=str(error))
        return b.reply("The bot's database is unavailable, so nothing was changed. Try again in a moment.")
    except Deposed:
        return b.reply("Another replica has just taken over, so nothing was changed. Try again.")
    except Exception:
        log.exception("a request from Slack failed")
        return b.reply("That failed inside the bot. Its log has the details.")
