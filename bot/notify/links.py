"""The settings' links, filled in for one incident."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote

from bot.diagnosis.matching import matches
from bot.settings.links import LABEL, PLACEHOLDER, LinkTemplate, host_of
from bot.store.incidents import Incident

_MARGIN = timedelta(minutes=15)  # a graph has to show what was normal
_LONGEST_URL = 3000  # Slack's limit
_HOST_NAME = re.compile(r"[A-Za-z0-9.-]+")


class FilledLink(NamedTuple):
    text: str
    url: str


def links_for(
    templates: Iterable[LinkTemplate], incident: Incident, labels: dict[str, str]
) -> list[FilledLink]:
    """`labels` are those of the incident's root."""
    root = incident.tree.root
    values = {
        "code": root.code,
        "cluster": incident.cluster,
        "namespace": root.subject.home,
        "name": root.subject.name,
        "kind": root.subject.kind,
        "incident": incident.id,
        "severity": incident.severity,
        "start": _milliseconds(incident.since - _MARGIN),
        "end": _milliseconds(incident.ended_at + _MARGIN) if incident.ended_at else "now",
        **{LABEL + key: value for key, value in labels.items()},
    }
    links = (
        FilledLink(template.text, url)
        for template in templates
        if matches(template, incident.cluster, root.key, incident.severity, lambda _: labels)
        and (url := filled_in(template.url, values))
    )
    return list(dict.fromkeys(links))


def filled_in(template: str, values: dict[str, str]) -> str | None:
    """None where a value is missing, or cannot be made safe."""
    # A browser takes dots for a step up the path, however they are encoded.
    if not all(values.get(name, "").strip(".") for name in PLACEHOLDER.findall(template)):
        return None
    if "{cluster}" in host_of(template) and not _HOST_NAME.fullmatch(values["cluster"]):
        return None
    url = PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe="", errors="replace"), template)
    return url if len(url) <= _LONGEST_URL else None


def _milliseconds(moment: datetime) -> str:
    return str(int(moment.timestamp()) * 1000)
