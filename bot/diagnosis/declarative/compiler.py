"""From a playbook's file to a `Playbook`."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.diagnosis.declarative import fixes
from bot.diagnosis.declarative.expressions import Expression, Mistake
from bot.diagnosis.declarative.form import Lookup, PlaybookForm, Target, expressions_in, known_keys, parts_in
from bot.diagnosis.declarative.kinds import related_kind, watched_kind
from bot.diagnosis.declarative.rule import Rule
from bot.diagnosis.interface import Code, Fix, Playbook, Trigger
from bot.diagnosis.managers import OWNERSHIP_KINDS
from bot.diagnosis.workloads import WORKLOAD_KINDS
from bot.errors import UserError
from bot.model.kinds import POD, Kind
from bot.model.words import listing
from bot.yaml_files import Document, read_documents


def compile_file(path: Path, *, built_in: bool = False) -> list[Playbook]:
    documents = read_documents(path)
    if not documents:
        raise UserError(f"{path} holds no playbook. Write one in it, or remove it.")
    return [_compile(document, "" if built_in else str(path)) for document in documents]


def _compile(document: Document, source: str) -> Playbook:
    try:
        form = PlaybookForm.model_validate(document.data)
    except ValidationError as error:
        raise document.invalid(error, known_keys()) from error
    kind = watched_kind(form)
    if kind.id == "Secret":
        raise document.error(("watch", "kind"), "Secrets are never read")
    _check_references(document, form)
    related = _related_kinds(document, form)
    declared: list[Fix] = []
    for number, fix in enumerate(form.fixes):
        try:
            if any(expression.uses_now for expression in expressions_in(fix)):
                raise Mistake("a fix cannot use `now`: its plan must be the same at the click as on the card")
            declared.append(fixes.declare(fix, kind))
        except Mistake as mistake:
            raise document.error(("fixes", number, "steps"), str(mistake)) from mistake
    about = form.about or f"A {kind.resource.kind} for which `{' '.join(form.when.source.split())}`."
    others = sorted({each.resource.kind for each in related.values()})
    evidence = f"The {kind.resource.kind}'s own fields" + (
        f", and each related {listing(others, 9)}." if others else "."
    )
    reads_pods = any(each.id == POD.id for each in (kind, *related.values()))
    rule = Rule(form, kind, related)
    return Playbook(
        form.code,
        (Code(form.code, about, evidence, form.hold, form.clear, form.depth),),
        (Trigger(kind, rule.select),),
        rule.diagnose,
        reads=(
            *related.values(),
            *(WORKLOAD_KINDS if reads_pods else ()),
            *(OWNERSHIP_KINDS if declared else ()),
        ),
        fixes=tuple(declared),
        source=source,
    )


def _check_references(document: Document, form: PlaybookForm) -> None:
    """A lookup may use those above it; everything else may use them all."""
    names = list(form.related)
    for name in names:
        if name == "object" or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise document.error(
                ("related", name), "a lookup's name is letters, digits and `_`, and not `object`"
            )
    for location, part in parts_in(form):
        in_lookup = len(location) > 1 and location[0] == "related"
        known = names[: names.index(str(location[1]))] if in_lookup else names
        used: list[str | None] = []
        if isinstance(part, Expression):
            if () in part.related_paths:
                raise document.error(location, "`related` needs a lookup's name, as in `related.issuer`")
            used = [path[0] for path in sorted(part.related_paths)]
        elif isinstance(part, Lookup):
            used = [each for each in (part.owned_by, part.owner_of) if each != "object"]
        elif isinstance(part, Target):
            used = [part.related]
        for each in used:
            if each is not None and each not in known:
                where = "above this one" if in_lookup else "under `related`"
                choice = f"; choose from {', '.join(known)}" if known else ""
                raise document.error(location, f"there is no lookup {each} {where}{choice}")


def _related_kinds(document: Document, form: PlaybookForm) -> dict[str, Kind[Any]]:
    kinds = {name: related_kind(form, name) for name in form.related}
    for name, kind in kinds.items():
        if kind.id == "Secret":
            raise document.error(
                ("related", name, "kind"), "Secrets are never read; a link can still name one"
            )
        if kind.id == "ConfigMap" and any(path[0] in ("data", "binaryData") for path in kind.fields):
            raise document.error(("related", name, "kind"), "a related ConfigMap's content is never read")
    return kinds
