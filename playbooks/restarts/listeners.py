"""Moved to `playbooks.common.listeners`, and here for earlier playbooks."""

from playbooks.common.listeners import LISTENING, LOOPBACK_IP, listens_elsewhere

__all__ = ["LISTENING", "LOOPBACK_IP", "listens_elsewhere"]
