"""A change that someone made to an object. It is a fact, and no proof of a cause."""

from datetime import datetime

from msgspec import Struct

from bot.model.refs import Ref


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    subject: Ref
    at: datetime
    summary: str  # a few words, such as "image cart:1.4 → cart:1.5"
    manager: str = ""  # the field manager that wrote it
    cause: str = ""  # its change-cause annotation
    diff: tuple[str, ...] = ()  # masked
