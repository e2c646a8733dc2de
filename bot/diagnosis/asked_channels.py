"""The channel that a namespace asks for. It is a tenant's text: `notify/routing.py` decides whether it counts."""

from bot.diagnosis.monitor import Monitor
from bot.model.kinds import NAMESPACE

ANNOTATION = "svcat-bot/channel"


def asked_channel(monitor: Monitor, namespace: str) -> str:
    found = monitor.view().get(NAMESPACE, namespace) if namespace else None
    return found.metadata.annotations.get(ANNOTATION, "").strip() if found else ""
