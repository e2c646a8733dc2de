"""PagerDuty's Events API v2."""

from typing import Any

from bot import outbound
from bot.errors import UserError
from bot.model.events import BOT
from bot.model.notices import IncidentReport, Notice, PageReport, Subject
from bot.model.words import count, shorten
from bot.settings.loading import read_credential
from bot.settings.notifiers import PagerDuty

_ACTIONS = {
    "triggered": "trigger",
    "updated": "trigger",
    "acknowledged": "acknowledge",
    "resolved": "resolve",
}
_LONGEST_SUMMARY = 1024


class PagerDutyTransport:
    wakes_people = True
    per_second = 1.5  # with the burst, under PagerDuty's 120 a minute
    refusal: int | None = 400
    gone: int | None = None

    def __init__(self, receiver: PagerDuty) -> None:
        self._receiver = receiver

    def check_credential(self) -> None:
        self._routing_key()

    async def send(self, notice: Notice) -> outbound.Answer:
        body = {"routing_key": self._routing_key(), **event_for(notice)}
        return await outbound.request("POST", self._receiver.url, json=body, ca_file=self._receiver.ca_file)

    def _routing_key(self) -> str:
        key = read_credential(self._receiver.routing_key_file)
        if len(key.split()) > 1:
            raise UserError(
                f"{self._receiver.routing_key_file} must hold only the Integration Key of an Events API v2 integration."
            )
        return key


def event_for(notice: Notice) -> dict[str, Any]:
    page = notice.data
    event: dict[str, Any] = {"event_action": _ACTIONS[notice.action], "dedup_key": page.page}
    if event["event_action"] != "trigger":
        return event
    payload = _incident(page.incident) if page.incident else _storm(page)
    payload |= {"severity": page.severity, "timestamp": notice.timestamp}
    links = {"links": [{"href": page.card_url, "text": "The card in Slack"}]} if page.card_url else {}
    return {**event, "payload": payload, "client": BOT, **links}


def _incident(incident: IncidentReport) -> dict[str, Any]:
    effects = [f"{_named(each.subject)}: {each.summary}" for each in incident.effects]
    if more := incident.effect_count - len(effects):
        effects.append(f"and {more} more")
    details = {
        "incident": incident.id,
        "summary": incident.summary,
        "since": incident.since,
        "evidence": incident.evidence,
        "breaks": effects,
        "advice": incident.advice,
    }
    return {
        "summary": _one_line(f"{incident.cluster}: {incident.title}"),
        "source": incident.cluster,
        "component": _named(incident.subject),
        "group": incident.subject.namespace or incident.cluster,
        "class": incident.code,
        "custom_details": {name: value for name, value in details.items() if value},
    }


def _storm(page: PageReport) -> dict[str, Any]:
    assert page.storm
    held = count(page.storm.held, "more incident")
    return {
        "summary": _one_line(f"Storm: at least {held}, such as {page.storm.titles[0]}"),
        "source": BOT,
        "class": "storm",
        "custom_details": {"worst": page.storm.titles, "advice": "/svcat incidents lists them all."},
    }


def _named(subject: Subject) -> str:
    return "/".join(filter(None, (subject.kind, subject.namespace, subject.name)))


def _one_line(text: str) -> str:
    """Cut by bytes too, as the limit's unit is not documented."""
    line = shorten(" ".join(text.split()), _LONGEST_SUMMARY)
    return line.encode()[:_LONGEST_SUMMARY].decode(errors="ignore")
