"""Takes times such as 9999-12-31 out of a decoded object, wherever its struct has a time."""

from datetime import datetime
from typing import Any, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import fields, force_setattr

from bot.model.oddities import EARLIEST, LATEST, plausible

_pack = msgspec.msgpack.Encoder().encode
_WIDE_TIMESTAMP = b"\xc7\x0c\xff"  # how MessagePack begins just the times outside `EARLIEST` and `LATEST`


def clear_odd_times(obj: Struct) -> None:
    """It runs on every event. Packing an object costs a fraction of looking at each of its times."""
    try:
        if _WIDE_TIMESTAMP not in _pack(obj):
            return
    except (OverflowError, TypeError):
        pass  # a number beyond 64 bits, or a user's own type
    _clear(obj)


def _clear(value: Any) -> None:
    if isinstance(value, tuple | list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            _clear(each)
    elif isinstance(value, Struct):
        for name in value.__struct_fields__:
            held = getattr(value, name)
            if not isinstance(held, datetime):
                _clear(held)
            elif held.tzinfo and not plausible(held):
                force_setattr(value, name, None if _may_go(value, name) else min(max(held, EARLIEST), LATEST))


def _may_go(holder: Struct, name: str) -> bool:
    """Whatever its time, an object that has a deletion time is being deleted."""
    hint = next(each.type for each in fields(holder) if each.name == name)
    return type(None) in get_args(hint) and name != "deletion_timestamp"
