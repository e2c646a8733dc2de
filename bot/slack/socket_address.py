"""Asks Slack where to connect. The SDK's own way logs a traceback at each failed try."""

import asyncio

import structlog
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient

from bot.backoff import backoff
from bot.slack.api import SlackApi, SlackError

log = structlog.get_logger()

_LONGEST_PAUSE = 10  # seconds


async def socket_address(api: SlackApi, client: AsyncBaseSocketModeClient) -> str:
    failures, said = 0, ""
    while True:
        try:
            answer = await api.call("apps.connections.open", as_form=True, token=api.tokens.app)
            return str(answer["url"])
        except SlackError as error:
            if error.code != said:
                cause = "Slack cannot be reached" if error.passing else "Slack refuses SLACK_APP_TOKEN"
                log.error(f"{cause}, so no click or command arrives; trying again", reason=str(error))
            failures, said = failures + 1, error.code
            await asyncio.sleep(error.retry_after or backoff(failures, _LONGEST_PAUSE))
            if client.closed:
                raise
