"""An earlier path of `playbooks.common.drains`."""

from playbooks.common.drains import *  # noqa: F403
