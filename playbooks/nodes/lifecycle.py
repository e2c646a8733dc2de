"""An earlier path of `playbooks.common.nodes`."""

from playbooks.common.nodes import *  # noqa: F403
