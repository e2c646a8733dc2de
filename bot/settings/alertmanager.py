"""A cluster's Alertmanager."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator

from bot.settings.sections import Section
from bot.settings.values import Duration, Texts, Url, as_list

LabelPatterns = dict[str, Texts]  # every label must match one of its patterns; a missing label is ""


def by_name(rule: Any) -> Any:
    return {"alertname": rule} if isinstance(rule, str) else rule


class Alertmanager(Section):
    url: Url
    interval: Duration = Field(default=timedelta(seconds=30), ge=timedelta(seconds=1))
    token_file: Path | None = None
    service_account: bool = False
    username: str = ""
    password_file: Path | None = None
    ca_file: Path | None = None
    labels: LabelPatterns = {}  # which alerts are this cluster's
    select: Annotated[  # which alerts get a card when nothing explains them
        list[Annotated[LabelPatterns, BeforeValidator(by_name)]], BeforeValidator(as_list)
    ] = []

    @field_validator("url")
    @classmethod
    def _is_bare(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.fragment or re.search(r"/api/v[12](/alerts)?/*$", parts.path):
            raise ValueError("the address must end before any /api/v2 or #")
        if "@" in parts.netloc or parts.query:
            raise ValueError("give the address alone; credentials go in token_file or password_file")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _has_one_login(self) -> Self:
        if bool(self.username) != bool(self.password_file):
            raise ValueError("username and password_file go together")
        if sum(map(bool, (self.token_file, self.service_account, self.username))) > 1:
            raise ValueError("choose one of token_file, service_account and username")
        if self.service_account and not self.url.startswith("https://"):
            raise ValueError("the service account's token is sent only to an https url")
        return self
