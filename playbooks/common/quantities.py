"""An earlier path of these names in `bot.playbook`."""

from bot.playbook import MEBIBYTE, as_quantity, in_bytes

__all__ = ["MEBIBYTE", "as_quantity", "in_bytes"]
