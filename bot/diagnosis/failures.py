"""Words and logs a playbook's failure on one object. That is a gap for the object, and stops nothing else."""

import traceback

import structlog

from bot.model.masking import mask
from bot.model.oddities import encodable
from bot.model.refs import Ref
from bot.model.words import shorten

log = structlog.get_logger()

FAILED = "the playbook failed"
_logged: set[tuple[str, type]] = set()


class Explained(Exception):
    """Its message says all that a traceback would."""


def failure(playbook: str, ref: Ref, error: Exception) -> str:
    """The gap's reason. A playbook may fail on every event, so each sort of its errors is logged once."""
    cause = shorten(mask(encodable(f"{type(error).__name__}: {error}"[:2000])), 300).replace("\0", "")
    if (playbook, type(error)) not in _logged:
        _logged.add((playbook, type(error)))
        where = (
            {}
            if isinstance(error, Explained)
            else {"exception": "".join(traceback.format_exception(error, chain=False)[:-1])}
        )
        log.error("playbook failed", playbook=playbook, object=str(ref), reason=cause, **where)
    return f"{FAILED} with {cause}"
