"""Words and logs a playbook's failure on one object. That is a gap for the object, and stops nothing else."""

import structlog

from bot.model.masking import mask
from bot.model.oddities import encodable
from bot.model.refs import Ref
from bot.model.words import shorten

log = structlog.get_logger()

FAILED = "the playbook failed"
_logged: set[tuple[str, type]] = set()


def failure(playbook: str, ref: Ref, error: Exception) -> str:
    """The gap's reason. A playbook may fail on every event, so each sort of its errors is logged once."""
    cause = shorten(mask(encodable(f"{type(error).__name__}: {error}"[:2000])), 300).replace("\0", "")
    if (playbook, type(error)) not in _logged:
        _logged.add((playbook, type(error)))
        log.error("playbook failed", playbook=playbook, object=str(ref), exc_info=error)
    return f"{FAILED} with {cause}"
