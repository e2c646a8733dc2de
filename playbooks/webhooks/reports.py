"""Errors that the callers of a webhook have recorded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import DEPLOYMENT, EVENT, NAMESPACE, REPLICA_SET, Condition, Event, Index, Kind, Ref, View
from playbooks.common.backends_calls import Failure, failed_webhooks, how_it_failed

_RECENT = timedelta(minutes=17)  # a controller's longest back-off
_JUST_NOW = timedelta(minutes=2)
_LASTING = timedelta(minutes=5)


@dataclass(frozen=True)
class ReportedFailure:
    caller: Ref
    message: str
    first: datetime | None
    last: datetime | None = None  # unset for a condition, which stands for as long as the failure does
    lasting: bool = True  # more than a blip that has passed

    @property
    def failure(self) -> Failure:
        return how_it_failed(self.message)


def _failing(obj: Any) -> Iterable[Condition]:
    return (
        condition for condition in obj.status.conditions if condition.true and "webhook" in condition.message
    )


_KINDS: tuple[Kind[Any], ...] = (NAMESPACE, DEPLOYMENT, REPLICA_SET)
_CONDITIONS = tuple(
    Index(kind, lambda obj: [name for each in _failing(obj) for name in failed_webhooks(each.message)])
    for kind in _KINDS
)
_EVENTS = Index(EVENT, lambda event: failed_webhooks(event.message))


def reports_on(view: View, webhook: str) -> list[ReportedFailure]:
    standing = [
        ReportedFailure(obj.ref, _about(webhook, condition.message), condition.last_transition_time)
        for index in _CONDITIONS
        for obj in view.lookup(index, webhook)
        for condition in _failing(obj)
        if webhook in failed_webhooks(condition.message)
    ]
    events = (event for event in view.lookup(_EVENTS, webhook) if view.within(event.last_seen, _RECENT))
    return [*standing, *(_from_event(view, event) for event in events)]


def _from_event(view: View, event: Event) -> ReportedFailure:
    about, first, last = event.involved_object, event.first_seen, event.last_seen
    long = bool(first and last and last - first >= _LASTING)
    lasting = long or (event.times > 1 and view.within(last, _JUST_NOW))
    return ReportedFailure(Ref(about.kind, about.namespace, about.name), event.message, first, last, lasting)


def _about(webhook: str, message: str) -> str:
    """A namespace's condition joins the errors of many calls; this picks the one about the webhook."""
    parts = re.split(r", (?=Internal error occurred|conversion webhook for)", message)
    return next((part for part in parts if webhook in failed_webhooks(part)), message)


# For playbooks of earlier releases.
Report = ReportedFailure
