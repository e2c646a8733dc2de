"""Sends what one receiver is owed, and decides what a failure means."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from msgspec.structs import replace

from bot.backoff import backoff
from bot.errors import UserError
from bot.model.notices import Notice
from bot.notify.paging.transport import Transport
from bot.outbound import Answer, OutboundError
from bot.pacing import Bucket
from bot.store import deliveries, pages
from bot.store.database import Database, Tx
from bot.store.deliveries import Owed

log = structlog.get_logger()

CardLink = Callable[[Tx, str], Awaitable[str | None]]  # by incident

_BURST = 30
_LONGEST_PAUSE = 10  # seconds, for a receiver that does not answer
_LONGEST_RETRY_AFTER = 300
_GIVE_UP_AFTER = timedelta(days=3)
_AFTER_REFUSAL = timedelta(minutes=5)  # a wrong key is refused like a wrong notice, and someone may mend it


class Sender:
    def __init__(self, database: Database, receiver: str, transport: Transport, card_link: CardLink) -> None:
        self._database = database
        self._clock = database.clock
        self._receiver = receiver
        self._transport = transport
        self._card_link = card_link
        self._bucket = Bucket(transport.per_second, _BURST)
        self._unanswered = 0
        self._is_gone = False
        self._problem, self._failed_at = "", self._clock.now()

    @property
    def problem(self) -> str:
        """Why the next notice cannot get through, or the last did not, for as long as it is being tried."""
        try:
            self._transport.check_credential()
        except UserError as error:
            return str(error)
        is_current = self._is_gone or self._clock.now() - self._failed_at < 2 * _AFTER_REFUSAL
        return self._problem if is_current else ""

    def ready_at(self, owed: Owed | None) -> datetime | None:
        if owed is None or self._is_gone:
            return None
        return max(owed.due_at, datetime.fromtimestamp(max(self._bucket.ready_at, 0), UTC))

    async def send(self, owed: Owed) -> None:
        notice = owed.notice
        if not owed.attempted:
            notice = await self._database.write_eventually(partial(self._begin, owed=owed))
        self._bucket.take(self._clock.now().timestamp())
        try:
            answer = await self._transport.send(notice)
        except (OutboundError, UserError) as error:
            self._unanswered += 1
            self._pause(backoff(self._unanswered, _LONGEST_PAUSE))
            await self._fail(
                owed, str(error), may_have_arrived=isinstance(error, OutboundError) and error.sent
            )
            return
        self._unanswered = 0
        if answer.ok:
            self._problem = ""
            await self._database.write_eventually(
                partial(deliveries.drop, receiver=owed.receiver, id=owed.id)
            )
        else:
            await self._turned_down(owed, answer)

    async def _begin(self, tx: Tx, owed: Owed) -> Notice:
        """From here on the notice may arrive, so it stays as it is."""
        notice = owed.notice
        if incident := notice.data.incident:
            notice = replace(
                notice, data=replace(notice.data, card_url=await self._card_link(tx, incident.id))
            )
        await deliveries.change(tx, owed, notice=notice, attempted=True)
        return notice

    async def _turned_down(self, owed: Owed, answer: Answer) -> None:
        """The answer's text is left out, as it can echo the credential."""
        problem, refused = f"it answers HTTP {answer.status}", answer.status == self._transport.refusal
        if answer.status == self._transport.gone:
            self._is_gone = True
            problem += ", so nothing more is sent until the bot restarts"
        elif refused or answer.status in (401, 403):
            problem += "; check its key or secret"
        if answer.status == 429 or answer.retry_after:
            self._pause(min(answer.retry_after or backoff(owed.failures + 1, first=2), _LONGEST_RETRY_AFTER))
        await self._fail(owed, problem, may_have_arrived=answer.status != 429, refused=refused)

    def _pause(self, seconds: float) -> None:
        self._bucket.block_until(self._clock.now().timestamp() + seconds)

    async def _fail(self, owed: Owed, problem: str, *, may_have_arrived: bool, refused: bool = False) -> None:
        now = self._clock.now()
        # A resolve holds nothing to object to but the key, and without it the page stays open for ever.
        is_final = (refused and owed.action != "resolved") or now - owed.notice.timestamp > _GIVE_UP_AFTER
        if is_final or problem != self.problem:
            words = "a notice was given up" if is_final else "a notice did not get through; trying again"
            log.error(words, receiver=self._receiver, page=owed.key, action=owed.action, reason=problem)
        self._problem, self._failed_at = problem, now
        if is_final:
            await self._database.write_eventually(partial(_give_up, owed=owed))
            return
        due_at = now + (_AFTER_REFUSAL if refused else timedelta(seconds=backoff(owed.failures + 1)))
        attempted = owed.attempted or may_have_arrived
        await self._database.write_eventually(
            partial(
                deliveries.change, owed=owed, due_at=due_at, failures=owed.failures + 1, attempted=attempted
            )
        )


async def _give_up(tx: Tx, owed: Owed) -> None:
    """Without its trigger there is no page, so an incident that is still open gets a new one later."""
    if owed.action != "triggered":
        await deliveries.drop(tx, owed.receiver, id=owed.id)
        return
    await deliveries.drop(tx, owed.receiver, key=owed.key)
    if page := await pages.with_key(tx, owed.receiver, owed.key):
        later = tx.now + _AFTER_REFUSAL
        await pages.put(tx, replace(page, key="", ready_at=later, due_at=later))
