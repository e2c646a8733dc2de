"""Kubernetes' notation for amounts of memory."""

import math
import re

MEBIBYTE = 2**20
_QUANTITY = re.compile(r"(\d+\.?\d*(?:[eE][+-]?\d{1,2})?|\.\d+)([KMGTP]i|[mkMGTP])?")
_FACTORS = {
    "m": 0.001,
    **{unit: 1000**power for power, unit in enumerate("kMGTP", 1)},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGTP", 1)},
}


def in_bytes(quantity: str | int | float | None) -> float | None:
    found = _QUANTITY.fullmatch(str(quantity))
    return float(found[1]) * _FACTORS.get(found[2], 1) if found else None


def as_quantity(amount: float) -> str:
    """Rounded down to whole mebibytes, in the form in which the API server would store it."""
    mebibytes = math.floor(amount / MEBIBYTE)
    return f"{mebibytes}Mi" if mebibytes % 1024 else f"{mebibytes // 1024}Gi"
