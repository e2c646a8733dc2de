"""An earlier path of these names in `bot.playbook`."""

from bot.playbook import ARGO_APPLICATION, OWNERSHIP_KINDS, Manager, manager_of

__all__ = ["ARGO_APPLICATION", "OWNERSHIP_KINDS", "Manager", "manager_of"]
