"""Reads a ClusterOperator's conditions."""

import re
from collections.abc import Iterable

from bot.playbook import ClusterOperator, Condition, Excerpt, count, shorten
from playbooks.operators.components import namespaces_of

_SWITCHED_OFF = ("Unmanaged", "Removed")
# Static pod controllers paste a container's last words into the condition.
_CONTAINER_OUTPUT = re.compile(r'is terminated: "?\w+"?(?: - |: )|\binstaller: |(?=\b[IWEF]\d{4} \d\d:\d\d)')
_MOST_LINES = 6
LONGEST_MESSAGE = 16_000


def unavailability(operator: ClusterOperator) -> Condition | None:
    available = operator.status.condition("Available")
    in_doubt = available.status in ("False", "Unknown") and available.reason not in _SWITCHED_OFF
    return available if in_doubt else None


def degradation(operator: ClusterOperator) -> Condition | None:
    """`Failing` is the name that `Degraded` had in early 4.x. A leftover one yields to its successor."""
    degraded = operator.status.condition("Degraded")
    if not degraded.status:
        degraded = operator.status.condition("Failing")
    return degraded if degraded.true else None


def complaints(operator: ClusterOperator) -> list[Condition]:
    return [condition for condition in (unavailability(operator), degradation(operator)) if condition]


def progress(operator: ClusterOperator) -> Condition | None:
    progressing = operator.status.condition("Progressing")
    return progressing if progressing.true and progressing.reason not in _SWITCHED_OFF else None


def unmanaged(operator: ClusterOperator) -> Condition | None:
    return next((each for each in operator.status.conditions if each.reason == "Unmanaged"), None)


def reported_version(operator: ClusterOperator) -> str | None:
    return next((each.version for each in operator.status.versions if each.name == "operator"), None)


def quoted(condition: Condition) -> list[str]:
    """The condition as lines of evidence."""
    head = f"{condition.type}={condition.status}"
    if condition.reason:
        head += f" ({shorten(condition.reason, 200)})"
    said = [shorten(line, 700) for line in _split(condition)[0]]
    if len(said) > _MOST_LINES:
        said[_MOST_LINES:] = [f"and {count(len(said) - _MOST_LINES, 'more line')}"]
    return [f"{head}: {said[0]}", *said[1:]] if said else [head]


def pasted_output(operator: ClusterOperator, conditions: Iterable[Condition]) -> tuple[Excerpt, ...]:
    lines = [shorten(line, 400) for condition in conditions for line in _split(condition)[1]]
    if not lines:
        return ()
    namespace = next(iter(namespaces_of(operator)), "")
    return (Excerpt(namespace, f"output quoted by {operator.name}", tuple(lines[-_MOST_LINES:])),)


def _split(condition: Condition) -> tuple[list[str], list[str]]:
    """The operator's own words, and the container output among them."""
    said: list[str] = []
    output: list[str] = []
    quoting = None
    for line in filter(None, map(str.strip, condition.message[:LONGEST_MESSAGE].splitlines())):
        controller, _, rest = line.partition(": ")
        if found := _CONTAINER_OUTPUT.search(line):
            if controller != quoting or "terminated" in found[0]:
                said.append(line[: found.end()].rstrip(": -"))
            output.append(line[found.end() :])
            quoting = controller
        elif quoting and rest.startswith(("pod/", "pods/")):
            said.append(line)
        elif quoting and (controller == quoting or not controller.endswith(condition.type)):
            output.append(line.removeprefix(f"{quoting}: "))
        else:
            said.append(line)
            quoting = None
    return list(dict.fromkeys(filter(None, said))), list(filter(None, output))
