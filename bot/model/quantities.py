"""Kubernetes' notation for amounts of memory, CPU and other resources."""

import math
import re
from functools import lru_cache

Quantity = str | int | float

MEBIBYTE = 2**20
_QUANTITY = re.compile(r"(\d+\.?\d*(?:[eE][+-]?\d{1,2})?|\.\d+)([KMGTPE]i|[mkMGTPE])?")
_FACTORS = {
    "m": 0.001,
    **{unit: 1000**power for power, unit in enumerate("kMGTPE", 1)},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)},
}


def in_bytes(quantity: Quantity | None) -> float | None:
    found = _QUANTITY.fullmatch(str(quantity))
    return float(found[1]) * _FACTORS.get(found[2], 1) if found else None


def as_quantity(amount: float) -> str:
    """Rounded down to whole mebibytes, in the form in which the API server would store it."""
    mebibytes = math.floor(amount / MEBIBYTE)
    return f"{mebibytes}Mi" if mebibytes % 1024 else f"{mebibytes // 1024}Gi"


@lru_cache(maxsize=1024)
def in_thousandths(quantity: Quantity | None) -> int:
    """Whole numbers, so that sums of CPU are exact. What is absent or no quantity counts as nothing."""
    return round((in_bytes(quantity) or 0) * 1000)


def amount_of(resource: str, thousandths: int) -> str:
    """An amount as people write it for that resource."""
    if thousandths >= 1000 * MEBIBYTE and any(word in resource for word in ("memory", "storage", "pages")):
        return as_quantity(thousandths / 1000)
    return f"{thousandths}m" if thousandths % 1000 else str(thousandths // 1000)
