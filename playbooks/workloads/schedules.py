"""When a CronJob is due."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from bot.playbook import CronJob

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_ZONED = re.compile(r"(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)")


def next_run(cron_job: CronJob, after: datetime | None) -> datetime | None:
    """None for a schedule that cannot be read or never comes. With no zone, the controller's is taken for UTC."""
    zone, schedule = _ZONED.findall(cron_job.spec.schedule.strip())[0]
    fields = _MACROS.get(schedule, schedule).replace("?", "*")
    if after is None or len(fields.split()) != 5:
        return None
    try:
        local = after.astimezone(ZoneInfo(zone or cron_job.spec.time_zone or "UTC"))
        # In the hour that the clocks repeat, cronsim can name a slot before the moment.
        return next((utc for slot in CronSim(fields, local) if (utc := slot.astimezone(UTC)) > after), None)
    except (CronSimError, KeyError, ValueError, OSError):
        return None
