"""Changes one page, and queues the notice that tells its receiver, in the same transaction."""

import secrets
from datetime import timedelta

from msgspec.structs import replace

from bot.model.findings import SEVERITY_ORDER, Severity
from bot.model.notices import Action, Ending, IncidentReport, Notice, PageReport, StormReport
from bot.store import deliveries, pages
from bot.store.database import Tx
from bot.store.pages import STORM, Page

Report = IncidentReport | StormReport | None


class Pager:
    def __init__(self, receiver: str, *, wakes_people: bool) -> None:
        self.receiver = receiver
        self.wakes_people = wakes_people

    async def trigger(self, tx: Tx, page: Page, report: Report, delay: timedelta = timedelta()) -> Page:
        """Under a key that was never used, so that no late notice of an earlier page can touch it."""
        key = f"svcat-{page.incident}-{secrets.token_hex(4)}"
        new = replace(page, key=key, held=False, acknowledged=False)
        await deliveries.add(tx, self.receiver, _notice(tx, new, "triggered", report), tx.now + delay)
        if page.key:
            await self._resolve(tx, page, report, "replaced", after=key)
        return new

    async def worsen(self, tx: Tx, page: Page, severity: Severity, report: Report) -> Page:
        if self.wakes_people:
            return await self.trigger(tx, replace(page, severity=severity), report)
        return await self.tell(tx, replace(page, severity=severity), "updated", report)

    async def call_again(self, tx: Tx, page: Page, report: Report) -> Page:
        if self.wakes_people:
            return await self.trigger(tx, page, report)
        return await self.tell(tx, replace(page, acknowledged=False), "unacknowledged", report)

    async def tell(self, tx: Tx, page: Page, action: Action, report: Report) -> Page:
        """It supersedes one of its kind that is still owed, which bounds a page's backlog."""
        await deliveries.drop(tx, self.receiver, key=page.key, action=action)
        await deliveries.add(tx, self.receiver, _notice(tx, page, action, report), tx.now)
        return page

    async def end(self, tx: Tx, page: Page, report: Report, reason: Ending, after: str = "") -> None:
        await pages.drop(tx, page)
        if page.key:
            await self._resolve(tx, page, report, reason, after)

    async def _resolve(self, tx: Tx, page: Page, report: Report, reason: Ending, after: str) -> None:
        unsent = {"key": page.key, "action": "triggered", "attempted": False}
        if self.wakes_people and await deliveries.count(tx, self.receiver, **unsent):
            await deliveries.drop(tx, self.receiver, key=page.key)
        else:
            await deliveries.add(
                tx, self.receiver, _notice(tx, page, "resolved", report, reason), tx.now, after
            )


def is_worse(severity: Severity, than: Page) -> bool:
    return SEVERITY_ORDER[severity] < SEVERITY_ORDER[than.severity]


def _notice(tx: Tx, page: Page, action: Action, report: Report, reason: Ending | None = None) -> Notice:
    data = PageReport(
        page=page.key,
        severity=page.severity,
        incident=report if isinstance(report, IncidentReport) else None,
        storm=report if isinstance(report, StormReport) else None,
        reason=reason,
    )
    topic = "storm" if page.incident == STORM else "incident"
    return Notice(id=f"msg_{secrets.token_hex(12)}", type=f"{topic}.{action}", timestamp=tx.now, data=data)
