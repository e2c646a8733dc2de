"""What `kubectl cluster-info dump` writes besides objects: log sections, and its own failures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

CAPITALISED = (
    "The dump is in the capitalised form (`Items`, `Spec`) of a very old kubectl, which cannot be read. "
    "Collect it again with a newer kubectl"
)
NOT_FETCHED = "the collector could not fetch them"
POD_LOGS = "logs.txt"  # in a folder, all the logs of one pod
NEXT_LOG = b"\n==== START "

_START = re.compile(r"==== START (logs for (?:container (\S+) of pod )?(\S+)/(\S+) ====)\n?")
_FAILURE = re.compile(r"(?:Request log|Create log request) error: ")

Logs = dict[tuple[str, str, str], str]


@dataclass(frozen=True)
class Split:
    rest: str
    logs: Logs  # by namespace, pod and container
    is_cut: bool


def split_logs(text: str) -> Split:
    rest: list[str] = []
    logs: Logs = {}
    position = 0
    while start := _START.search(text, position):
        if text[start.start() - 1 : start.start()] not in ("", "\n"):  # quoted in an object
            rest.append(text[position : start.end()])
            position = start.end()
            continue
        rest.append(text[position : start.start()])
        marker = f"==== END {start[1]}"
        end = text.find(marker, start.end())
        if end < 0:  # a log's beginning would be taken for its last words
            return Split("".join(rest), logs, is_cut=True)
        if start[2]:
            logs[start[3], start[4], start[2]] = text[start.end() : end]
        # As many lines, so that errors name the line as the user sees it.
        rest.append("---" + "\n" * text.count("\n", start.start(), end))
        position = end + len(marker)
    return Split("".join(rest) + text[position:], logs, is_cut=False)


def is_failure(log: str) -> bool:
    """kubectl writes its error where the log would have been."""
    return bool(_FAILURE.match(log))


def is_capitalised(documents: list[Any]) -> bool:
    return any(isinstance(each, dict) and "Items" in each and _is_go_list(each) for each in documents)


def breaks_off(documents: list[Any]) -> bool:
    lists = [each for each in documents if isinstance(each, dict)]
    if lists and lists[-1].keys() == {"apiVersion", "items"}:  # kubectl's YAML has the kind after the items
        return True
    # The nodes come first, and then each namespace, from its events to its pods.
    kinds = [each.get("kind") for each in lists]
    return kinds[:3] == ["NodeList", "EventList", "ReplicationControllerList"] and kinds[-1] != "PodList"


def unfinished_namespaces(paths: Iterable[tuple[str, ...]]) -> list[str]:
    """Of a folder. kubectl stops at the first list that fails, and a namespace's pods are its last."""
    lists = {(path[:-1], path[-1].partition(".")[0]) for path in paths}
    begun = (folder for folder, name in lists if folder and name == "replication-controllers")
    return sorted(folder[-1] for folder in begun if (folder, "pods") not in lists)


def _is_go_list(document: dict[str, Any]) -> bool:
    """Other tools, the AWS CLI for one, write `Items` too."""
    return not document.keys().isdisjoint(("resourceVersion", "ResourceVersion", "selfLink", "ListMeta"))
