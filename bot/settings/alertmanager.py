"""A cluster's Alertmanager."""

from datetime import timedelta

from pydantic import Field

from bot.settings.sections import Section
from bot.settings.values import Duration, Url


class Alertmanager(Section):
    url: Url
    interval: Duration = Field(default=timedelta(seconds=30), ge=timedelta(seconds=1))
