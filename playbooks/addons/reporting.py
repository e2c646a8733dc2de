"""From what an add-on's object says of itself to a finding."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import (
    EVENT,
    Code,
    Finding,
    Kind,
    Link,
    Need,
    Object,
    Ref,
    Severity,
    View,
    commands,
    is_custom_group,
    shorten,
    working,
)
from playbooks.addons.controllers import CONTROLLER_KINDS, controller_down
from playbooks.addons.suspects import SUSPECT_KINDS, lacks_in, same_address
from playbooks.common.quoting import one_line

REPORTING_KINDS: tuple[Kind[Any], ...] = (EVENT, *CONTROLLER_KINDS, *SUSPECT_KINDS)
"""What a playbook declares under `reads` to use this module."""


@dataclass(frozen=True, kw_only=True)
class Trouble:
    state: str  # completes "The object …"
    message: str  # the component's own words for the cause
    since: datetime | None
    evidence: Sequence[str]
    advice: str
    consequence: str = ""
    waits: bool = False  # it has no error of its own, only nothing has happened
    restamped: bool = False
    severity: Severity = "warning"
    hold: timedelta | None = None
    blames: Sequence[Ref] = ()
    denies: Sequence[Link] = ()
    shares: Sequence[Link] = ()


def finding(
    view: View, code: Code, obj: Object, trouble: Trouble, controller: tuple[str, ...] = ()
) -> Finding:
    message = one_line(trouble.message).rstrip(".")
    lacks = list(lacks_in(view, trouble.message[:4000], obj.namespace))
    evidence, shares, advice = list(trouble.evidence), list(trouble.shares), trouble.advice
    if len(whole := " ".join(trouble.message.split())) > len(message) + 1:
        # Wrapped errors name their cause last.
        evidence.append(f"In full: {shorten(whole, 1800)}")
    down = controller_down(view, controller)
    if down and (trouble.waits or not down.began_after(trouble.since)):
        reason = f"Its controller, {down.fact}."
        lacks.insert(0, Link(working(down.workload.ref), reason))
        shares.insert(0, Link(Need("controller", down.workload.ref.slashed), reason))
        evidence.append(f"Its controller does not run: {down.fact}")
        advice = f"Find out why {down.fact}; nothing here changes until it runs."
    cause = f": {shorten(message, 300)}" if message else ""
    return Finding(
        code=code.name,
        subject=obj.ref,
        severity=trouble.severity,
        title=shorten(f"{obj.ref.kind} {obj.name} {trouble.state}{cause}", 120),
        summary=f"{obj.ref} {trouble.state}{cause}. {trouble.consequence}".strip(),
        since=trouble.since,
        restamped=trouble.restamped,
        hold=trouble.hold,
        evidence=tuple(dict.fromkeys(evidence)),
        commands=(commands.describe(view, obj.ref),),
        advice=advice,
        no_fix="What the controller needs lies in settings, credentials or a source that only their owner can judge.",
        lacks=tuple(lacks),
        blames=tuple(dict.fromkeys(each for each in trouble.blames if each.name and each != obj.ref)),
        denies=(*trouble.denies, *_owners_fail(obj)),
        shares=(*shares, *same_address(trouble.message, obj)),
    )


def unattended(view: View, obj: Object, controller: tuple[str, ...], **more: Any) -> Trouble | None:
    """For an object without a status. While its controller runs, it may be meant for another one."""
    if not (down := controller_down(view, controller)):
        return None
    return Trouble(
        state="is not being reconciled",
        message=down.fact,
        since=obj.metadata.creation_timestamp,
        evidence=("It has no status",),
        advice="",
        waits=True,
        **more,
    )


def advice_for(message: str, by_pattern: Mapping[str, str], otherwise: str) -> str:
    return next(
        (text for pattern, text in by_pattern.items() if re.search(pattern, message, re.I)), otherwise
    )


def makes_secret(obj: Object, name: str) -> tuple[Link, ...]:
    secret = Ref("Secret", obj.namespace, name)
    return (Link(working(secret), f"It needs {secret}, which {obj.ref} should make."),) if name else ()


def _owners_fail(obj: Object) -> list[Link]:
    """An owner reference does not say whether the owner has a namespace. A Gateway does not rest on its part."""
    owners = (each.ref(home) for each in obj.metadata.owner_references for home in {obj.namespace, ""})
    return [
        Link(working(owner), f"It owns {obj.ref}, which is failing.")
        for owner in sorted(owners)
        if is_custom_group(owner.group) and not owner.group.startswith("gateway.networking.")
    ]
