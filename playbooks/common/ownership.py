"""Who manages an object. The guards judge every patch by this; a playbook needs it only to word its advice."""

from bot.diagnosis.interface import ARGO_APPLICATION, OWNERSHIP_KINDS, Manager, manager_of

__all__ = ["ARGO_APPLICATION", "OWNERSHIP_KINDS", "Manager", "manager_of"]
