"""Moved to `playbooks.common.probes`, and here for earlier playbooks."""

from playbooks.common.probes import (
    described,
    port_of,
    readiness_path,
    same_check,
    shares_probes,
    target,
    tolerance,
)

__all__ = ["described", "port_of", "readiness_path", "same_check", "shares_probes", "target", "tolerance"]
