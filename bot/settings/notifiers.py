"""Who is told besides Slack."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from bot.settings.sections import Match
from bot.settings.values import Url


class PagerDuty(Match):
    type: Literal["pagerduty"]
    routing_key_file: Path
    url: Url = "https://events.pagerduty.com/v2/enqueue"


class Webhook(Match):
    type: Literal["webhook"]
    url: Url
    secret_file: Path


Receiver = Annotated[PagerDuty | Webhook, Field(discriminator="type")]
