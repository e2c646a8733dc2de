"""How fast messages may go to Slack, and what to do when one fails."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import TypeVar

import structlog

from bot.backoff import backoff
from bot.clock import Clock
from bot.pacing import Bucket
from bot.slack.api import SlackError
from bot.slack.blocks import Message

log = structlog.get_logger()

R = TypeVar("R")
SUSPECT = 3  # failures after which the message itself may be the trouble
HOPELESS = 30
BAD_CONTENT = {
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_too_long",
    "invalid_arguments",
}


class Pacer:
    def __init__(self, clock: Clock) -> None:
        self.posts: dict[str, Bucket] = defaultdict(lambda: Bucket(1, burst=3))  # by channel
        self.edits = Bucket(40 / 60, burst=10)  # at most 50 in any minute, for all channels together
        self.problem = ""  # the last failure, until something gets through
        self.refused_in = ""  # the channel, if that failure concerns no other
        self._clock = clock
        self._failures = 0

    async def attempt(
        self, bucket: Bucket, versions: list[Message], send: Callable[[Message], Awaitable[R]]
    ) -> R:
        bucket.take(self._clock.now().timestamp())
        try:
            result = await send(versions[0])
        except SlackError as error:
            if error.code not in BAD_CONTENT or len(versions) == 1:
                raise
            log.error("Slack rejected a message, so a simpler one is sent", reason=error.code)
            return await self.attempt(bucket, versions[1:], send)
        self.problem, self._failures = "", 0
        return result

    def back_off(self, error: SlackError, bucket: Bucket, failures: int, channel: str) -> datetime:
        """Returns when to try the same message again."""
        now = self._clock.now()
        self.problem = f"{channel}: {error}"
        self.refused_in = "" if error.passing or error.is_about_token else channel
        log.warning("a message has to wait", channel=channel, reason=str(error))
        if not error.passing:
            return now + timedelta(seconds=backoff(failures + 1, 120, first=4))
        self._failures += 1
        pause = error.retry_after if error.retry_after is not None else backoff(self._failures, 15)
        # Retry-After is for the method, whatever the channel.
        for each in [bucket] if bucket is self.edits else self.posts.values():
            each.block_until(now.timestamp() + pause)
        # One that keeps failing steps aside, so that the others get their turn.
        return (
            now + timedelta(seconds=pause + 3) if failures >= SUSPECT and error.retry_after is None else now
        )
