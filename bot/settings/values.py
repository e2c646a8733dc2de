"""The types of single settings, each with an error message that names the cure."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from msgspec import Struct
from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode

from bot.model.words import parse_duration

_CRON_NAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


def _duration(value: Any) -> Any:
    if isinstance(value, timedelta):
        return value
    text = str(value).strip()
    return parse_duration(f"{text}s" if re.fullmatch(r"\d+(\.\d+)?", text) else text)


def as_list(value: Any) -> Any:
    """One value stands for a list of one, and the environment can give `a,b` or JSON."""
    if isinstance(value, str):
        is_json = value.lstrip().startswith("[")
        return json.loads(value) if is_json else [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | dict) else value


def _cron(text: str) -> str:
    text = _CRON_NAMES.get(text.strip(), " ".join(text.split()))
    try:
        next(CronSim(text, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"{text!r} is not a cron schedule ({error}); 0 9 * * 1-5 is 9:00 on weekdays"
        ) from None
    return text


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Berlin") from None
    return name


class Shaped(Struct, frozen=True):
    """A check by a pattern, which the chart's schema makes too."""

    pattern: str
    what: str

    def __call__(self, text: str) -> str:
        if not re.fullmatch(self.pattern, text.strip()):
            raise ValueError(f"{text!r} is not {self.what}")
        return text.strip()


_PEOPLE = "a Slack user id (U…) or user-group id (S…); choose “Copy member ID” in the person's profile"

Duration = Annotated[timedelta, BeforeValidator(_duration)]
_CRON_SHAPE = Shaped("|".join([*_CRON_NAMES, r"\S+(\s+\S+){4,5}"]), "a cron schedule")
Cron = Annotated[str, AfterValidator(_cron), AfterValidator(_CRON_SHAPE)]
Timezone = Annotated[str, AfterValidator(_timezone)]
Texts = Annotated[list[str], NoDecode, BeforeValidator(as_list)]
SlackId = Annotated[str, AfterValidator(Shaped(r"[UWS][A-Z0-9_]+", _PEOPLE))]
SlackIds = Annotated[list[SlackId], NoDecode, BeforeValidator(as_list)]
Mention = Annotated[
    str, AfterValidator(Shaped(r"[UWS][A-Z0-9_]+|here|channel", f"here, channel or {_PEOPLE}"))
]
Mentions = Annotated[list[Mention], NoDecode, BeforeValidator(as_list)]
Channel = Annotated[str, AfterValidator(Shaped(r"#?[\w.-]{1,80}", "a channel id such as C0123456789"))]
Url = Annotated[str, AfterValidator(Shaped(r"https?://[^\s/]+\S*", "an http or https URL"))]
Memory = Annotated[str, AfterValidator(Shaped(r"\d+(\.\d+)?[KMGT]i?", "an amount of memory such as 4Gi"))]
ClusterName = Annotated[
    str, AfterValidator(Shaped(r"\w[\w.:/@-]{0,99}", "a cluster name: letters, digits and . : / @ - _"))
]


def is_slack_user(actor: str) -> bool:
    return re.fullmatch(r"[UW][A-Z0-9_]+", actor) is not None
