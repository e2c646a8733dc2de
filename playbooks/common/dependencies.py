"""What a failing container cannot get, as a finding's links."""

from collections.abc import Sequence

from bot.playbook import Container, Link, Pod, View
from playbooks.common.obstacles import LACKED_KINDS, Obstacle, obstacle
from playbooks.common.services import DEPENDENCY_KINDS, Dependency, blame_on, dependencies_down, dependency_at
from playbooks.common.settings import configured_addresses

__all__ = [
    "DEPENDENCY_KINDS",
    "LACKED_KINDS",
    "Dependency",
    "Obstacle",
    "blame_on",
    "configured_addresses",
    "dependencies_down",
    "dependency_at",
    "lacked",
    "obstacle",
]


def lacked(view: View, pod: Pod, container: Container | str, log_lines: Sequence[str]) -> tuple[Link, ...]:
    """The likeliest first. `obstacle` has the same, with words for a title."""
    found = obstacle(view, pod, log_lines)
    return found.links if found else ()
