"""Two versions of a spec as changes in words, with nothing in them that must be withheld."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from typing import Any

import msgspec

from bot.cluster.changes.documents import Json, template_in
from bot.model.changes import Aspect, Change
from bot.model.diffs import Difference, difference_line, differences
from bot.model.masking import mask
from bot.model.objects.meta import ManagedObject, Selector
from bot.model.refs import Ref
from bot.model.withholding import without_withheld
from bot.model.words import count, listing, shorten

TEMPLATE_KEYS = ("template", "jobTemplate")
_MOST_LINES, _LONGEST_LINE, _LONGEST_SUMMARY = 8, 200, 120
_RESTART = "kubectl.kubernetes.io/restartedAt"
_CAUSE = "kubernetes.io/change-cause"
_REVISION = "deployment.kubernetes.io/revision"
# These only mirror a node's conditions, or its being cordoned.
_AUTOMATIC_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")
_COMMAND = re.compile(r"(?:^|[\s/\\])(?:kubectl|oc|helm)(?:\.exe)?\s")
_PLAIN_WORD = re.compile(r"[\w/][\w./:-]*")


def changes_between(subject: Ref, old: Json, new: Json, at: datetime) -> Iterator[tuple[Change, list[str]]]:
    """One for each aspect that differs, with the keys of the spec that it concerns."""
    if subject.kind == "Node":
        if change := _of_node(subject, old, new, at):
            yield change, [key for key in ("unschedulable", "taints") if old.get(key) != new.get(key)]
        return
    if change := template_change(subject, old, new, at):
        yield change, list(TEMPLATE_KEYS)
    before, after = old.get("replicas", 1), new.get("replicas", 1)
    if before != after:
        summary = f"replicas {before} → {after}"
        yield Change(subject=subject, at=at, summary=summary, aspect="replicas"), ["replicas"]
    if found := list(differences((), _rest(old), _rest(new))):
        keys = list(dict.fromkeys(path[0] for path, _, _ in found))
        summary = difference_line(*found[0]) if len(found) == 1 else f"{listing(keys, 3)} changed"
        change = _change(subject, at, "spec", summary, found)
        yield msgspec.structs.replace(change, selectors=selectors_in(subject, old, new)), keys


def template_change(subject: Ref, old: Json, new: Json, at: datetime) -> Change | None:
    found = list(differences(("spec", "template"), template_in(old), template_in(new)))
    # What runs comes before labels and annotations, and the image first of all.
    found.sort(key=lambda each: (each[0][-1] != "image", each[0][2] == "metadata"))
    return _change(subject, at, "template", _template_summary(found), found) if found else None


def selectors_in(subject: Ref, *specs: Json) -> tuple[Selector, ...]:
    """Of the pods that a Service or NetworkPolicy applies to, in any of these versions."""
    if subject.kind == "NetworkPolicy":
        found = [spec.get("podSelector") or {} for spec in specs]
    else:
        found = [
            {"matchLabels": s["selector"]} for s in specs if subject.kind == "Service" and s.get("selector")
        ]
    return tuple(msgspec.convert(each, Selector) for n, each in enumerate(found) if each not in found[:n])


def noted_cause(obj: ManagedObject) -> str:
    return obj.metadata.annotations.get(_CAUSE, "")


def shown_cause(cause: str, *specs: Json) -> str:
    """`kubectl --record` notes its whole command line, of which only the verb and the object are kept."""
    words = cause.split()
    if _COMMAND.search(cause):
        kept = list(takewhile(_PLAIN_WORD.fullmatch, words))
        words = kept if kept == words else [*kept, "…"]
    return shorten(mask(without_withheld(" ".join(words), *specs)), _LONGEST_LINE)


def revision_of(obj: ManagedObject) -> int:
    text = obj.metadata.annotations.get(_REVISION, "")
    return int(text) if text.isdecimal() else 0


def _change(subject: Ref, at: datetime, aspect: Aspect, summary: str, found: list[Difference]) -> Change:
    shown = found if len(found) <= _MOST_LINES else found[: _MOST_LINES - 1]
    lines = [shorten(difference_line(*each), _LONGEST_LINE) for each in shown]
    if len(shown) < len(found):
        lines.append(f"and {count(len(found) - len(shown), 'more field')}")
    summary = shorten(summary, _LONGEST_SUMMARY)
    diff = () if lines == [summary] else tuple(lines)
    return Change(subject=subject, at=at, aspect=aspect, summary=summary, diff=diff)


def _rest(spec: Json) -> Json:
    rest = {key: value for key, value in spec.items() if key not in (*TEMPLATE_KEYS, "replicas")}
    return rest | {"": None}  # never empty, so that it is compared key by key


def _template_summary(found: list[Difference]) -> str:
    images, variables, others = [], [], []
    for path, before, after in found:
        inside = [part for part in path[3:] if not part.startswith("[name=")]
        if path[-1] == "image" and isinstance(before, str) and isinstance(after, str):
            images.append(_images(mask(before), mask(after)))
        elif "env" in inside:
            variables += _variables(path, before, after)
        elif _RESTART in path or (isinstance(after, dict) and list(after) == [_RESTART]):
            others.append("restarted")
        elif len(found) == 1 and path[2] == "spec" and not isinstance(before or after, dict | list):
            others.append(difference_line(path, before, after).split("].")[-1])
        else:
            in_container = len(inside) > 1 and inside[0] in ("containers", "initContainers")
            others.append(inside[1] if in_container else next(iter(inside), "pod spec"))
    named = [f"env {listing(dict.fromkeys(variables), 3)}"] if variables else []
    return "; ".join(dict.fromkeys([*images, *named, *others]))


def _images(before: str, after: str) -> str:
    if before.rpartition("/")[0] == after.rpartition("/")[0]:
        before, after = before.rpartition("/")[2], after.rpartition("/")[2]
    return re.sub(r"(sha256:[\da-f]{8})[\da-f]+", r"\1…", f"image {before} → {after}")


def _variables(path: tuple[str, ...], before: Any, after: Any) -> list[str]:
    if path[-1] != "env":
        return [path[path.index("env") + 1].removeprefix("[name=").removesuffix("]")]
    old, new = before or [], after or []
    return [str(each.get("name")) for each in (*old, *new) if (each in old) != (each in new)]


def _of_node(subject: Ref, old: Json, new: Json, at: datetime) -> Change | None:
    words = []
    if bool(old.get("unschedulable")) != bool(new.get("unschedulable")):
        words.append("cordoned" if new.get("unschedulable") else "uncordoned")
    before, after = _taints(old), _taints(new)
    words += [f"taint {taint} added" for taint in sorted(after - before)]
    words += [f"taint {taint} removed" for taint in sorted(before - after)]
    return _change(subject, at, "schedulability", "; ".join(words), []) if words else None


def _taints(spec: Json) -> set[str]:
    """Without their values, in which autoscalers keep times. A mere preference keeps no pod away."""
    return {
        f"{taint.get('key')}:{taint.get('effect')}"
        for taint in spec.get("taints") or ()
        if taint.get("effect") != "PreferNoSchedule"
        and not taint.get("key", "").startswith(_AUTOMATIC_TAINTS)
    }
