"""Keeps a user's finding about an add-on's object in one incident with the built-in finding about it."""

from msgspec.structs import replace

from bot.diagnosis.library import Library
from bot.model.findings import Finding, Origin


def with_inherited_links(
    found: list[tuple[Finding, Origin]], library: Library
) -> list[tuple[Finding, Origin]]:
    """Otherwise the built-in finding would follow its cause, and leave the user's behind as a second alert."""
    built_in = {
        finding.subject: finding
        for finding, origin in found
        if finding.is_linked
        and not library.playbooks[origin.playbook].source
        and (kind := library.kinds.get(finding.subject.kind_id))
        and kind.add_on
    }

    def linked(finding: Finding, origin: Origin) -> Finding:
        other = built_in.get(finding.subject)
        if other is None or not library.playbooks[origin.playbook].source:
            return finding
        return replace(
            finding,
            lacks=(*finding.lacks, *other.lacks),
            blames=(*finding.blames, *other.blames),
            shares=(*finding.shares, *other.shares),
        )

    return [(linked(finding, origin), origin) for finding, origin in found] if built_in else found
