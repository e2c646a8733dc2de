"""Kept for playbooks that import OLM's kinds from here. Other families need them too, so they are common."""

from playbooks.common.olm import *  # noqa: F403
