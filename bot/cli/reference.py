"""What the playbooks declare, as a listing, as the reference page, and as the chart's RBAC rules."""

from typing import Any

import yaml

from bot.diagnosis.interface import Fix, Playbook
from bot.diagnosis.library import OWN_CODES, Library
from bot.model.custom_kinds import is_custom_group
from bot.model.words import span
from bot.remediation import permissions
from bot.remediation.permissions import as_rules, describe, fix_rights, read_rights

_INTRODUCTION = """\
# Playbooks

This page is written by `make generated` from the playbooks' own declarations. How each family tells its causes apart
is in the README of its folder under [playbooks/](../playbooks).

A finding alerts once it has lasted for its **hold**, counted from the cluster's own timestamps. Some findings serve
it sooner, such as a container with three restarts. A fix is offered only when the setting `fixes` names it.
A fix's permissions include what its dry run and its Undo need."""


def as_json(library: Library) -> list[dict[str, Any]]:
    return [
        {
            "name": playbook.name,
            "source": playbook.source or None,
            "codes": [
                {"code": c.name, "about": c.about, "hold_seconds": c.hold.total_seconds()}
                for c in playbook.codes
            ],
            "rules": as_rules(read_rights(playbook)),
            "fixes": [
                {"id": fix.id, "about": fix.about, "rules": as_rules(fix_rights(fix))}
                for fix in playbook.fixes
            ],
        }
        for playbook in library.playbooks.values()
    ]


def text(library: Library) -> str:
    lines = []
    for playbook in library.playbooks.values():
        lines.append(f"{playbook.name} ({playbook.source or 'built in'})")
        lines += [f"  finds  {code.name}, after {span(code.hold)}: {code.about}" for code in playbook.codes]
        lines += [f"  reads  {line}" for line in _reading(playbook)]
        for fix in playbook.fixes:
            lines += [f"  fix    {fix.id}: {fix.about}", *(f"    needs  {line}" for line in _writing(fix))]
        lines.append("")
    return "\n".join(lines).rstrip()


def markdown(library: Library) -> str:
    parts = [_INTRODUCTION]
    own = Playbook("the service itself", OWN_CODES, (), lambda view, ref: ())
    for playbook in (*library.playbooks.values(), own):
        codes = [
            (f"`{c.name}`", span(c.hold) if c.hold else "none", c.about, c.evidence) for c in playbook.codes
        ]
        parts += [f"## {playbook.name}", _table(("Code", "Hold", "Means", "Evidence"), codes)]
        fixes = [(f"`{fix.id}`", fix.about, "<br>".join(_writing(fix))) for fix in playbook.fixes]
        parts.append(_table(("Fix", "Does", "Permissions"), fixes))
        parts.append("\n".join(f"- Needs {line}" for line in _reading(playbook)))
    return "\n\n".join(filter(None, parts))


def chart_rights(library: Library) -> str:
    read = permissions.all_read_rights(library)
    rights = {
        "read": as_rules(read),
        "clusterScoped": permissions.cluster_scoped(read),
        "addOnGroups": sorted({group for group, *_ in read if is_custom_group(group)}),
        "fixes": {id: _chart_fix(fix) for id, fix in sorted(library.fixes.items())},
    }
    body = yaml.safe_dump(rights, sort_keys=False, default_flow_style=None, width=110)
    return f"# Written by `make generated` from the playbooks' declarations.\n{body.rstrip()}"


def chart_values(library: Library) -> str:
    """The rights of the user's playbooks, since the chart cannot work them out from Python."""
    own = [playbook for playbook in library.playbooks.values() if playbook.source]
    rights: dict[str, Any] = {
        "read": as_rules(right for playbook in own for right in read_rights(playbook)),
        "fixes": {fix.id: _chart_fix(fix) for playbook in own for fix in playbook.fixes},
    }
    builtin = (right for each in library.playbooks.values() if not each.source for right in read_rights(each))
    across = {*permissions.cluster_scoped(right for each in own for right in read_rights(each))}
    if further := sorted(across.difference(permissions.cluster_scoped(builtin))):
        rights["clusterScoped"] = further
    return yaml.safe_dump({"playbookRights": rights}, sort_keys=False, default_flow_style=None).rstrip()


def _chart_fix(fix: Fix) -> dict[str, Any]:
    rights = fix_rights(fix)
    return {
        "cluster": as_rules(right for right in rights if not right[3]),
        "namespaced": as_rules(right for right in rights if right[3]),
        "contentVerbs": permissions.content_verbs(fix),
        "provesEmpty": any(write.verb == "finalize" for write in fix.writes),
        "grants": any(resource == "clusterroles" and verb == "create" for _, resource, verb, _ in rights),
    }


def _reading(playbook: Playbook) -> list[str]:
    contents = ["list: any type, to name what a namespace holds (optional)"] * (
        "namespace-contents" in playbook.checks
    )
    return [*describe(read_rights(playbook)), *contents]


def _writing(fix: Fix) -> list[str]:
    lines = describe(fix_rights(fix))
    if verbs := permissions.content_verbs(fix):
        lines.append(f"{', '.join(verbs)}: the namespace's content")
    return lines + ["list: every type, to prove a namespace empty"] * any(
        w.verb == "finalize" for w in fix.writes
    )


def _table(head: tuple[str, ...], rows: list[Any]) -> str:
    lines = [head, ("---",) * len(head), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""
