"""What is saved before a write: for Undo, and to give the written fields back to their managers."""

from typing import Any

from bot.cluster.answers import restorable
from bot.model.plans import Step
from bot.model.pointers import value_at
from bot.remediation import field_managers
from bot.remediation.patches import Json, same


def saved_for_undo(step: Step, current: Json | None) -> Any:
    if current is None or step.irreversible:
        return None
    managers = field_managers.managers_to_keep(current)
    if step.verb == "delete":
        saved = restorable(current)
        saved["metadata"] |= {"managedFields": managers} if managers else {}
        return saved
    before = [value_at(current, change.path) for change in step.changes]
    return {"before": before, **({"managers": managers} if managers else {})}


def is_as_saved(step: Step, current: Json | None, saved: Any) -> bool:
    """Whether Undo would still restore what is there now. Who manages it may churn."""
    if current is None or saved is None:
        return True
    if step.verb == "delete":
        return same(restorable(current), restorable(saved))
    return same(saved_for_undo(step, current)["before"], saved["before"])


def former_managers(step: Step, saved: Any) -> list[Json]:
    """An Undo's body holds those from before the fix: only they tell whose a removed field was."""
    return [*field_managers.managers_to_keep(step.body or {}), *(saved or {}).get("managers", ())]
