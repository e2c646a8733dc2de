"""Says what the bot could not see, and which playbooks that weakens."""

from bot.cluster.live.coverage import OUTSIDE
from bot.diagnosis.engine import Engine
from bot.model.checks import OVERDUE
from bot.model.kinds import NAMESPACE, POD
from bot.model.reach import LOGS_NOT_READ, NOT_IN_REACH
from bot.model.words import count, listing


def blind_gaps(engine: Engine) -> list[str]:
    """What exists, or may exist, and cannot be read."""
    # Add-ons come last and apart: most clusters have few of them, and they would crowd out the rest.
    by_reason: dict[tuple[bool, str], list[str]] = {}
    for kind_id, table in engine.state.tables.items():
        if table.sight.state == "blind" and table.sight != OUTSIDE:
            by_reason.setdefault((table.kind.add_on, table.sight.reason), []).append(kind_id)
    gaps = []
    for (_, reason), kind_ids in sorted(by_reason.items(), key=lambda each: each[0][0]):
        kinds = sorted(engine.state.tables[kind_id].kind.resource.kind for kind_id in kind_ids)
        readers = {name for kind_id in kind_ids for name in engine.library.readers_of(kind_id)}
        gaps.append(_gap(listing(kinds, 40), reason, readers))
    gaps += _partly_seen(engine)
    unanswered = sorted(engine.unanswered().items())
    said_once = (NOT_IN_REACH, LOGS_NOT_READ, OVERDUE.reason)
    gaps += [_gap(topic, why, readers) for topic, (why, readers) in unanswered if why not in said_once]
    if overdue := [topic for topic, (why, _) in unanswered if why == OVERDUE.reason]:
        gaps.append(f"Still checking {listing(overdue, 3)}.")
    gaps += [f"Playbook {name} is set aside: {reason}" for name, reason in engine.set_aside.items()]
    return gaps


def coverage_gaps(engine: Engine) -> list[str]:
    """What is expected to be missing: kinds not installed or not granted, and namespaces out of reach."""
    tables = engine.state.tables.values()
    gaps = []
    if absent := sorted(
        (t.kind.add_on, t.kind.resource.kind) for t in tables if t.sight.state == "not-installed"
    ):
        gaps.append(f"Not installed, so not checked: {listing((kind for _, kind in absent), 60)}")
    unread: dict[str, set[str]] = {}
    for kind_id, reason in engine.state.unread.items():
        unread.setdefault(reason, set()).add(kind_id.partition(".")[2])
    for reason, groups in sorted(unread.items()):
        gaps.append(f"Custom resources are not checked where {reason}: {listing(sorted(groups), 40)}")
    if words := engine.tuning.reach.in_words:
        gaps.insert(0, words)
    elif covered := {name for table in tables for name in table.sight.namespaces or ()}:
        if engine.state.live:
            gaps.append(
                f"Only {listing(sorted(covered), 40)} may be read; nothing is known about other namespaces"
            )
        else:
            gaps.append(
                f"The dump covers {count(len(covered), 'namespace')}; nothing is known about the others"
            )
    return gaps


def _partly_seen(engine: Engine) -> list[str]:
    """Of a confined bot: the namespaces that it cannot see, and the kinds that it misses in the others."""
    tables, gaps = engine.state.tables, []
    for name in engine.tuning.reach.namespaces:
        lost = {
            kind_id: table
            for kind_id, table in tables.items()
            if table.sight.state == "seen" and not table.sight.covers(name)
        }
        if POD.id in lost:
            reason = lost[POD.id].sight.reason or "not listed yet"
            missing = " It may not exist yet." * reason.endswith("(403)")
            gaps.append(f"Cannot see the pods of namespace {name}: {reason}.{missing}")
        elif lost.keys() == {NAMESPACE.id}:
            gaps.append(f"Cannot see namespace {name}: {lost[NAMESPACE.id].sight.reason}.")
        elif lost:
            kinds = listing(sorted(table.kind.resource.kind for table in lost.values()), 40)
            reason = next(iter(lost.values())).sight.reason or "the bot may not read them, or has not yet"
            readers = {reader for kind_id in lost for reader in engine.library.readers_of(kind_id)}
            gaps.append(_gap(f"{kinds} in namespace {name}", reason, readers))
    return gaps


def _gap(topic: str, reason: str, readers: set[str]) -> str:
    weakens = f" This weakens: {listing(sorted(readers), 8)}." if readers else ""
    return f"Cannot see {topic}: {reason.rstrip('.')}.{weakens}"
