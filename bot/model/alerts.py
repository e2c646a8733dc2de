"""An alert from Alertmanager. It is never a cause: it is listed with an incident, or stands alone."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.model.refs import Ref

ALERT_CODE = "alert-firing"
NO_OBJECT = "Alert"  # the kind of the subject of an alert that names no object


class Alert(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str  # the same for its copies that differ only in who reported them
    name: str
    about: Ref  # the object that its labels name, else the alert's own name under `NO_OBJECT`
    since: datetime
    owner: Ref | None = None  # the workload of a pod or a Job
    exporter: Ref | None = None  # the pod of node-exporter, where only that tells which node is meant
    joins: Ref | None = None  # the subject of the finding that explains it
    severity: str = ""
    summary: str = ""
    labels: str = ""  # where they are all that tells it from others of its name
    runbook: str = ""
    muted: Literal["", "silenced", "inhibited"] = ""
    selected: bool = False  # the settings give it a card of its own

    @property
    def subject(self) -> Ref:
        return self.owner or self.about

    @property
    def is_urgent(self) -> bool:
        return self.selected and self.severity == "critical"
