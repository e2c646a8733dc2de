"""The playbooks' cases, with odd values in place of some of their fields."""

import copy
import json
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from bot.cluster.dumps.dump import Dump
from bot.diagnosis.cases import cases_under

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_QUANTITY = re.compile(r"\d+(?:m|[KMG]i?)?")
TIMES = [
    *(
        "9999-12-31T23:59:59Z",
        "9999-12-31T23:59:59-23:00",
        "0001-01-01T00:00:00Z",
        "0001-01-01T00:00:00+23:00",
    ),
    *(
        "1970-01-01T00:00:00Z",
        "2500-01-01T00:00:00Z",
        "2026-02-30T00:00:00Z",
        "2026-01-01",
        "2026-01-01 10:00",
    ),
    *("Tue, 1 Sep 2026", 1e11, -1),
]
NUMBERS = [0, -1, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63), 10**30, 1e308, 0.5, "7", "1000000000000%"]
QUANTITIES = ["1e99", "9" * 400, "9" * 5000, "-1Gi", "0", "1e-99", "9999999Ei", "NaN", "²", "100000%"]
TEXTS = ["", " ", "\0", "\ud800", "..", "a/b/c", "\n", "<!here> `*", "%s {0} \\", "é" * 300, "x y" * 20_000]
SHAPES = [None, True, 5, "text", [], {}, [None], [[]], [{}], {"": None}, json.loads("[" * 150 + "]" * 150)]
ANNOTATIONS = [
    "deployment.kubernetes.io/revision",
    "kubernetes.io/change-cause",
    "argocd.argoproj.io/tracking-id",
    "kubectl.kubernetes.io/restartedAt",
    "meta.helm.sh/release-name",
]


def all_cases():
    cases = cases_under(Path(__file__).parents[2] / "playbooks")
    return [case for case in cases if (case / "dump").is_dir()]


@cache
def _read(case, library):
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.read([str(case / "dump")])
    dump.read_kinds(lambda group, plural: True)
    return dump, next(iter(dump.times()), datetime(2026, 1, 1, tzinfo=UTC))


def _copied(case, library, now=None):
    original, taken = _read(case, library)
    dump = copy.copy(original)
    dump.gaps, dump.objects = [], {}
    for ref, (resource, document) in original.objects.items():
        text = json.dumps(document, default=lambda moment: f"{moment:%Y-%m-%dT%H:%M:%SZ}")
        if now:
            text = _TIME.sub(lambda found: _moved(found[0], now - taken), text)
        dump.objects[ref] = resource, json.loads(text)
    return dump, now or taken


def with_transitions_at(case, library, time):
    """The dump, with every condition dated so, and its time."""
    dump, taken = _copied(case, library)
    for _, document in dump.objects.values():
        for holder, key in _places(document):
            if key == "lastTransitionTime":
                holder[key] = time
    return dump, taken


def mutated(case, library, random, now=None):
    """The dump, its time, and what was done to it. With `now`, its times are first moved to end there."""
    dump, taken = _copied(case, library, now)
    done = []
    for _ in range(random.randint(1, 4) if dump.objects else 0):
        ref = random.choice(list(dump.objects))
        done.append(f"{ref}: {ascii(_mutate(dump.objects[ref][1], random))[:120]}")
    return dump, taken, done


def _moved(stamp, by):
    moment = datetime.fromisoformat(stamp)
    return f"{moment + by:%Y-%m-%dT%H:%M:%SZ}" if moment.year > 2000 else stamp


def _mutate(document, random):
    meta, places, way = document["metadata"], list(_places(document)), random.random()
    if way < 0.05:
        own = {key: document.get(key, "") for key in ("apiVersion", "kind")}
        meta["ownerReferences"] = [own | {"name": meta["name"], "uid": meta.get("uid"), "controller": True}]
        return "owns itself"
    if way < 0.1 or not places:
        meta["annotations"] = {random.choice(ANNOTATIONS): random.choice(TEXTS + QUANTITIES + TIMES)}
        return meta["annotations"]
    if way < 0.25:
        time = random.choice(TIMES)
        for holder, key in places:
            if _TIME.fullmatch(str(holder[key])):
                holder[key] = time
        return "every time", time
    holder, key = random.choice(places)
    holder[key] = copy.deepcopy(random.choice(SHAPES if way < 0.45 else _odd_like(holder[key])))
    return key, holder[key]


def _odd_like(value):
    if not isinstance(value, str):
        return NUMBERS if isinstance(value, int | float) else SHAPES
    if _TIME.fullmatch(value):
        return TIMES
    if _QUANTITY.fullmatch(value):
        return QUANTITIES
    inside = [re.sub(r"\d+", "9" * 30, value), _TIME.sub(TIMES[0], value)]
    return [*TEXTS, *inside, *(value + text for text in TEXTS)]


def _places(value, path=()):
    """All but what names the object, which the API server checks."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        here = (*path, key)
        if here not in (
            ("kind",),
            ("apiVersion",),
            ("metadata",),
            ("metadata", "name"),
            ("metadata", "namespace"),
        ):
            yield value, key
        if len(here) < 12:
            yield from _places(value[key], here)
