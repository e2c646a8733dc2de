"""Turns Alertmanager's answer into this cluster's alerts. Their text is bounded here, and not yet masked."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.alerts.objects import node_exporter_of, object_named
from bot.model.alerts import NO_OBJECT, Alert
from bot.model.tuning import matches_any
from bot.settings.alertmanager import Alertmanager, LabelPatterns

Moment = Annotated[datetime, msgspec.Meta(tz=True)]

WATCHDOGS = ("Watchdog", "DeadMansSwitch")  # always firing, to show that alerting works
PLUMBING = (*WATCHDOGS, "InfoInhibitor")
MOST_ALERTS = 20_000
_LONGEST_NAME, _LONGEST_TEXT = 200, 1000
_SHOWN_APART = ("alertname", "severity", "namespace", "prometheus", "prometheus_replica")


class Unreadable(Exception):
    """A poll that gave no list of alerts."""


class Report(NamedTuple):
    alert: Alert
    received_at: datetime  # by Alertmanager's clock
    ends_at: datetime  # unless it is sent again


@dataclass
class Listing:
    reports: dict[str, Report] = field(default_factory=dict)  # by the alert's id
    total: int = 0  # with those of other clusters
    skipped: int = 0  # malformed, or beyond the most


class _Status(Struct, rename="camel"):
    silenced_by: list[str] | None = None
    state: str = "active"


class _Entry(Struct, rename="camel"):
    labels: dict[str, str]
    starts_at: Moment
    ends_at: Moment | None = None
    updated_at: Moment | None = None
    annotations: dict[str, str] | None = None
    status: _Status | None = None


_ENTRY = msgspec.json.Decoder(_Entry)
_MALFORMED = (msgspec.DecodeError, ValueError, RecursionError)


def decode(body: bytes, settings: Alertmanager) -> Listing:
    """One malformed alert costs only itself."""
    # Every alert has labels. Millions of empty entries would take far more memory than their text.
    if body.count(b",") > 200 * (body.count(b'"labels"') + 100):
        raise Unreadable("its answer is no list of alerts")
    try:
        entries = msgspec.json.decode(body, type=list[msgspec.Raw])
    except _MALFORMED:
        cure = "; the url leads to a web page, perhaps a login page" if body.lstrip()[:1] == b"<" else ""
        raise Unreadable(f"its answer is no list of alerts{cure}") from None
    listing = Listing(total=len(entries))
    for raw in entries:
        try:
            entry = _ENTRY.decode(raw)
        except _MALFORMED:
            listing.skipped += 1
            continue
        if len(listing.reports) >= MOST_ALERTS:
            listing.skipped += 1
        elif _matches(entry.labels, settings.labels):
            report = _report(entry, settings)
            twin = listing.reports.get(report.alert.id)
            listing.reports[report.alert.id] = _as_one(twin, report) if twin else report
    if entries and listing.skipped == len(entries):
        raise Unreadable("its answer is no list of alerts")
    return listing


def _matches(labels: Mapping[str, str], rule: LabelPatterns) -> bool:
    return all(matches_any(labels.get(key, ""), patterns) for key, patterns in rule.items())


def _report(entry: _Entry, settings: Alertmanager) -> Report:
    labels, notes, status = entry.labels, entry.annotations or {}, entry.status or _Status()
    name = labels.get("alertname", "")[:_LONGEST_NAME].strip() or "Unnamed alert"
    about = object_named(name, labels)
    others = sorted(labels.items()) if about.kind == NO_OBJECT else []
    telling = ", ".join(f"{key}={value}" for key, value in others if key not in _SHOWN_APART)
    is_muted = status.state == "suppressed"
    alert = Alert(
        id=hashlib.sha256(repr((name, about, telling)).encode()).hexdigest()[:16],
        name=name,
        about=about,
        exporter=node_exporter_of(labels) if about.kind == NO_OBJECT else None,
        since=entry.starts_at,
        severity=labels.get("severity", "")[:20].lower(),
        summary=(notes.get("description") or notes.get("summary") or notes.get("message", ""))[
            :_LONGEST_TEXT
        ],
        labels=telling[:_LONGEST_TEXT],
        runbook=url if len(url := notes.get("runbook_url", "").strip()) <= _LONGEST_TEXT else "",
        muted="" if not is_muted else "silenced" if status.silenced_by else "inhibited",
        selected=name not in PLUMBING and any(_matches(labels, rule) for rule in settings.select),
    )
    return Report(alert, entry.updated_at or entry.starts_at, entry.ends_at or entry.starts_at)


def _as_one(first: Report, second: Report) -> Report:
    """Alerts of one name about one object, as after an exporter's restart. The loudest speaks for them."""
    loudest = min(
        first.alert,
        second.alert,
        key=lambda each: (bool(each.muted), not each.selected, each.severity != "critical", each.summary),
    )
    return Report(
        replace(loudest, since=min(first.alert.since, second.alert.since)),
        max(first.received_at, second.received_at),
        max(first.ends_at, second.ends_at),
    )
