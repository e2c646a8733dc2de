"""A fix copies values from the cluster. Those that Flux filled in may be secret, or one environment's own."""

from collections.abc import Iterator
from typing import Any

from bot.gitops.edits import NoEdit
from bot.gitops.fields import Field
from bot.gitops.traced import Built, Path
from bot.model.withholding import concealed


def refuse_substituted(obj: Built, field: Field) -> None:
    written = [(_name(path), value) for path, value in _leaves((), obj.root.plain)]
    variable = {name for name, value in written if "${" in str(value)}
    for path, value in _leaves(field.path, field.after):
        is_copy = path != field.path and _name(path) in variable
        if (is_copy or concealed(path, value) != value) and (_name(path), value) not in written:
            raise NoEdit(f"Flux may have filled in the new value of {field} from a variable")


def _leaves(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves((*path, str(key)), item)
    else:
        yield path, value


def _name(path: Path) -> str:
    return next(part for part in reversed(path) if not part.isdecimal())
