"""Nothing has type-checked a user's playbook, so what it declares and yields is checked before it is used."""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from typing import Any

import msgspec

from bot.diagnosis.bounds import bounded
from bot.diagnosis.interface import Code, Fix, Playbook, Trigger, View, Write
from bot.model.findings import Finding
from bot.model.kinds import Kind
from bot.model.objects.meta import Object
from bot.model.refs import Ref


class Unfit(Exception):
    """It is no playbook that the bot can run."""


@contextmanager
def contained() -> Iterator[None]:
    """A `print` must not spoil a command's output, nor `sys.exit` end the service."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit as error:
        raise RuntimeError("it called sys.exit") from error


def checked(playbook: Playbook, source: str) -> Playbook:
    for key, wanted in (
        ("codes", Code),
        ("triggers", Trigger),
        ("reads", Kind),
        ("queries", Kind),
        ("fixes", Fix),
    ):
        _expect_all(getattr(playbook, key), wanted, f"{playbook.name}: `{key}`")
    for fix in playbook.fixes:
        _expect_all(fix.writes, Write, f"{fix.id}: `writes`")
    if not playbook.codes or not playbook.triggers:
        raise Unfit(f"{playbook.name} needs a code and a trigger, or it can find nothing")
    for code in playbook.codes:
        if not (isinstance(code.hold, timedelta) and isinstance(code.clear, timedelta)):
            raise Unfit(f"{code.name}: `hold` and `clear` are each a timedelta")
    kinds = (*(trigger.kind for trigger in playbook.triggers), *playbook.reads, *playbook.queries)
    _expect_all(kinds, Kind, f"{playbook.name}: what its triggers watch")
    for kind in kinds:
        if kind.id == "Secret" or (not kind.resource.group and kind.resource.plural == "secrets"):
            raise Unfit(f"{playbook.name}: Secrets are never read")
        if not (isinstance(kind.model, type) and issubclass(kind.model, Object)):
            raise Unfit(f"the struct of {kind.id} must extend Object or ManagedObject")
        msgspec.json.Decoder(kind.model)  # raises now for a struct that a watch could not decode
    return dataclasses.replace(
        playbook,
        triggers=tuple(
            Trigger(each.kind, _checked_select(each.select), each.only) for each in playbook.triggers
        ),
        diagnose=_checked_diagnose(playbook),
        source=source,
    )


def _expect_all(values: Any, wanted: type, what: str) -> None:
    if not isinstance(values, tuple | list) or not all(isinstance(each, wanted) for each in values):
        raise Unfit(f"{what} must be a tuple of {wanted.__name__}; a tuple of one needs its comma")


def _checked_select(select: Callable[[Any], Ref | None]) -> Callable[[Any], Ref | None]:
    def selected(obj: Any) -> Ref | None:
        with contained():
            ref: object = select(obj)
        if ref is None or isinstance(ref, Ref):
            return ref
        raise TypeError(f"a trigger gives a Ref or None, not {type(ref).__name__}")

    return selected


def _checked_diagnose(playbook: Playbook) -> Callable[[View, Ref], list[Finding]]:
    def diagnose(view: View, ref: Ref) -> list[Finding]:
        with contained():
            found = list(playbook.diagnose(view, ref) or ())
        return [_checked_finding(each) for each in found]

    return diagnose


def _checked_finding(finding: object) -> Finding:
    """It goes through the form in which it will be stored, where a wrong type would fail for every incident."""
    if not isinstance(finding, Finding):
        raise TypeError(f"`diagnose` yields a Finding, not {type(finding).__name__}")
    if finding.since is not None and getattr(finding.since, "tzinfo", None) is None:
        raise TypeError("`since` is a datetime with a time zone")
    return msgspec.json.decode(msgspec.json.encode(bounded(finding)), type=Finding)
