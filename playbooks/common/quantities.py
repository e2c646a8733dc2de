"""Kubernetes' notation for amounts of memory."""

from bot.model.quantities import MEBIBYTE, as_quantity, in_bytes

__all__ = ["MEBIBYTE", "as_quantity", "in_bytes"]
