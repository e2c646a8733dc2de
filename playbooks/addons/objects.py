"""What the add-ons' objects have in common."""

from bot.playbook import AddOnObject, AddOnStatus, ObservedCondition, Reference

__all__ = ["AddOnObject", "AddOnStatus", "ObservedCondition", "Reference"]
