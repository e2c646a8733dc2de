"""Says what the bot could not see, and which playbooks that weakens."""

from bot.diagnosis.engine import Engine
from bot.model.words import count, listing


def blind_gaps(engine: Engine) -> list[str]:
    """What exists, or may exist, and cannot be read."""
    # Add-ons come last and apart: most clusters have few of them, and they would crowd out the rest.
    by_reason: dict[tuple[bool, str], list[str]] = {}
    for kind_id, table in engine.state.tables.items():
        if table.sight.state == "blind":
            by_reason.setdefault((table.kind.add_on, table.sight.reason), []).append(kind_id)
    gaps = []
    for (_, reason), kind_ids in sorted(by_reason.items(), key=lambda each: each[0][0]):
        kinds = sorted(engine.state.tables[kind_id].kind.resource.kind for kind_id in kind_ids)
        readers = {name for kind_id in kind_ids for name in engine.library.readers_of(kind_id)}
        gaps.append(_gap(listing(kinds, 40), reason, readers))
    gaps += [_gap(topic, reason, readers) for topic, (reason, readers) in sorted(engine.unanswered().items())]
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
    if covered := {name for table in tables for name in table.sight.namespaces or ()}:
        if engine.state.live:
            gaps.append(
                f"Only {listing(sorted(covered), 40)} may be read; nothing is known about other namespaces"
            )
        else:
            gaps.append(
                f"The dump covers {count(len(covered), 'namespace')}; nothing is known about the others"
            )
    return gaps


def _gap(topic: str, reason: str, readers: set[str]) -> str:
    weakens = f" This weakens: {listing(sorted(readers), 8)}." if readers else ""
    return f"Cannot see {topic}: {reason.rstrip('.')}.{weakens}"
