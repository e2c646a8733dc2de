"""Holds a diagnosis against a case: a folder with a `dump` and the answers in `expect.json`."""

import fnmatch
import json
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from bot.diagnosis.library import Library
from bot.diagnosis.offline import diagnose_files
from bot.diagnosis.report import Report, plans_of
from bot.errors import UserError
from bot.model.findings import Finding
from bot.model.tuning import Tuning


class Expectation(msgspec.Struct, forbid_unknown_fields=True):
    """A reference is `Kind/name` or `Kind/namespace/name`."""

    about: str = ""
    source: str = ""  # the report that it is modelled on
    alerts: int | None = None
    root: str | None = None  # "code reference"
    root_subject: str | list[str] = []  # patterns, of which one matches an alert's root
    roots: list[str] = []  # references that are each the root of an alert
    alerting: list[str] = []  # references that some alert holds
    quiet: list[str] = []  # references that no alert holds
    together: list[str] = []  # references that one incident holds
    finds: list[str] = []  # "code reference", at any severity
    not_codes: list[str] = []
    mentions: list[str] = []
    offers: list[str] = []  # "verb reference" patterns
    never: list[str] = []
    not_fixes: list[str] = []  # "fix-id reference"
    if_offered: str = ""  # a regular expression that the notes of every fix must match


def cases_under(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.rglob("expect.json"))


def check_case(case: Path, library: Library) -> list[str]:
    """How the diagnosis differs from the expected one."""
    try:
        expected = msgspec.json.decode((case / "expect.json").read_text("utf-8-sig"), type=Expectation)
        re.compile(expected.if_offered)
    except (msgspec.DecodeError, UnicodeDecodeError, re.error) as error:
        raise UserError(f"{case / 'expect.json'}: {error}") from error
    archive = case / "dump.tar.xz"
    dump = archive if archive.exists() and not (case / "dump").exists() else case / "dump"
    report = diagnose_files([str(dump)], library, Tuning())
    return [*_differences(expected, report), *_in_alerts(expected, report), *_in_fixes(expected, report)]


def _differences(expected: Expectation, report: Report) -> Iterator[str]:
    groups = [[symptom.finding for symptom in tree.symptoms] for tree in report.incidents]
    labels = [_label(finding) for findings in groups for finding in findings]
    roots = [_label(findings[0]) for findings in groups]
    steps = [f"{s.verb} {s.target.slashed}" for t in report.incidents for p in plans_of(t) for s in p.steps]
    text = json.dumps(report.as_json()["incidents"], ensure_ascii=False).lower()

    yield from (gap for gap in report.gaps if "playbook failed" in gap or "set aside" in gap)
    yield from (gap for gap in report.gaps if gap.startswith("Cannot read"))
    if expected.alerts not in (None, len(report.alerts)):
        yield f"expected {expected.alerts} alerts, got {[_label(tree.root) for tree in report.alerts]}"
    if expected.root and expected.root not in roots:
        yield f"expected the root {expected.root}, got {roots}"
    subjects = [{finding.subject.slashed for finding in findings} for findings in groups]
    if expected.together and not any(each >= set(expected.together) for each in subjects):
        yield f"{expected.together} are not in one incident"
    yield from (f"did not find {label}" for label in expected.finds if label not in labels)
    yield from (f"found {label}" for label in labels if label.split()[0] in expected.not_codes)
    yield from (f"does not mention {words}" for words in expected.mentions if words.lower() not in text)
    yield from (f"does not offer {step}" for step in expected.offers if not fnmatch.filter(steps, step))
    yield from (f"offers {step}" for pattern in expected.never for step in fnmatch.filter(steps, pattern))


def _in_alerts(expected: Expectation, report: Report) -> Iterator[str]:
    roots = sorted(tree.root.subject.slashed for tree in report.alerts)
    held = {symptom.finding.subject.slashed for tree in report.alerts for symptom in tree.symptoms}
    fair = [expected.root_subject] if isinstance(expected.root_subject, str) else expected.root_subject
    if expected.root_subject and not any(fnmatch.filter(roots, pattern) for pattern in fair):
        yield f"expected the root {' or '.join(fair)}, got {roots}"
    yield from (f"{ref} is not the root of an alert" for ref in expected.roots if ref not in roots)
    yield from (f"no alert holds {ref}" for ref in expected.alerting if ref not in held)
    yield from (f"an alert holds {ref}" for ref in expected.quiet if ref in held)


def _in_fixes(expected: Expectation, report: Report) -> Iterator[str]:
    for fix in (fix for incident in report.as_json()["incidents"] for fix in incident["fixes"]):
        if not re.search(expected.if_offered, " ".join(fix["notes"]), re.IGNORECASE):
            yield f"offers {fix['id']} without a note on {expected.if_offered}"
    plans = (plan for tree in report.incidents for plan in plans_of(tree))
    offered = {f"{plan.fix} {step.target.slashed}" for plan in plans for step in plan.steps}
    yield from (f"offers {each}" for each in expected.not_fixes if each in offered)


def _label(finding: Finding) -> str:
    return f"{finding.code} {finding.subject.slashed}"
