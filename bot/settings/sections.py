"""What the sections of the settings are built on."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from bot.model.findings import Severity
from bot.settings.values import Texts, as_list


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Match(Section):
    """Patterns; every key that is given must match."""

    clusters: Texts = []
    namespaces: Texts = []
    names: Texts = []
    codes: Texts = []
    severities: Annotated[list[Severity], BeforeValidator(as_list)] = []
    labels: dict[str, str] = {}
