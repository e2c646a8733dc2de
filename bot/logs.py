"""JSON logs on standard error."""

import logging
import sys

import structlog

# These log whole payloads, tokens and response URLs included, below this level.
_TALKATIVE = (
    "slack_sdk",
    "slack_bolt",
    "kubernetes_asyncio",
    "aiosqlite",
    "alembic",
    "apscheduler",
    "asyncio",
)


def configure_logs(level: str = "info") -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
