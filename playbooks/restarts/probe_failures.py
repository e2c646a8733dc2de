"""Moved to `playbooks.common.probe_failures`, and here for earlier playbooks."""

from playbooks.common.probe_failures import Failures, Outcome, outcome_of

__all__ = ["Failures", "Outcome", "outcome_of"]
