"""Whether an object shows a write. Admission can change or cancel one and still let the request succeed."""

from typing import Any

from bot.model.plans import Change, Step
from bot.model.pointers import by_key, plain, value_at
from bot.model.words import listing
from bot.remediation.patches import Json, drops_zeros, holds, is_as_before, same

_CONTROLLER_FINALIZER = "kubernetes"
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "status")


def shortfall(step: Step, answer: Json) -> str:
    """What the server's answer to a write lacks, in words, or nothing."""
    missing = _missing_from(answer, step)
    if step.verb == "finalize" and not is_finalized(step, answer):
        missing = ["/spec/finalizers"]
    if not missing:
        return ""
    return (
        f"the API server accepts the write but does not keep the change to {listing(missing, 3)}; "
        "an admission webhook or policy may be overriding it"
    )


def is_as_written(current: Json, step: Step) -> bool:
    content = {key: value for key, value in (step.body or {}).items() if key != "metadata"}
    return holds(current, content, zeros_dropped=drops_zeros(step.resource.group, ""))


def is_finalized(step: Step, namespace: Json) -> bool:
    return bool(remaining_finalizers(step, namespace) == namespace.get("spec", {}).get("finalizers", []))


def remaining_finalizers(step: Step, namespace: Json) -> list[str]:
    """Another controller's finalizer stays, unless the step names it."""
    removed = {_CONTROLLER_FINALIZER, *(change.before for change in step.changes)}
    return [name for name in namespace.get("spec", {}).get("finalizers", ()) if name not in removed]


def _missing_from(answer: Json, step: Step) -> list[str]:
    """The paths at which the answer to a patch or a creation lacks what was written."""
    if step.verb == "patch":
        changes = step.changes
    elif step.verb == "create":
        content = (step.body or {}).items()
        changes = tuple(Change(f"/{key}", None, value) for key, value in content if key not in _NOT_CONTENT)
    else:
        return []
    missing = [change.path for change in changes if not _shows(answer, step, change)]
    if step.verb == "patch" and not missing and is_untouched(answer, step):
        return [change.path for change in changes if not same(change.before, change.after)]
    return missing


def is_untouched(obj: Json, step: Step) -> bool:
    return all(same(value_at(obj, change.path), change.before) for change in step.changes)


def patch_landed(current: Json, step: Step) -> bool | None:
    """For a patch whose answer was lost. Time has passed, so only the very values count, or it is unknown."""
    if is_untouched(current, step):
        return False
    values = [(value_at(current, c.path), c, drops_zeros(step.resource.group, c.path)) for c in step.changes]
    if all(holds(value, change.after, zeros_dropped=dropped) for value, change, dropped in values):
        return not _missing_from(current, step) or None
    if all(is_as_before(value, change, zeros_dropped=dropped) for value, change, dropped in values):
        return False
    return None


def _shows(answer: Json, step: Step, change: Change) -> bool:
    actual, before, after = value_at(answer, change.path), plain(change.before), plain(change.after)
    if same(before, after):
        return True
    if before is not None and same(actual, before):
        return False
    return _took(actual, before, after, drops_zeros(step.resource.group, change.path))


def _took(actual: Any, before: Any, after: Any, zeros_dropped: bool) -> bool:
    """Only what the write changes is judged, so admission may add what it likes beside that."""
    if same(before, after):
        return True
    if after is None:
        return _was_removed(actual, before)
    now, old, new = by_key(actual), by_key(before) or {}, by_key(after)
    if now is None or new is None or not (old or new):
        return holds(actual, after, zeros_dropped=zeros_dropped)
    return all(_took(now.get(key), old.get(key), new.get(key), zeros_dropped) for key in old | new)


def _was_removed(actual: Any, before: Any) -> bool:
    """A default may take a value's place, and cannot be told from a single value that was put back."""
    if isinstance(actual, list) and isinstance(before, list):
        return not any(holds(item, old) for item in actual for old in before)
    return not (isinstance(before, dict) and before and holds(actual, before))
