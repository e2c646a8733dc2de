"""`svcat-bot playbook`"""

import json
import re
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import Playbooks
from bot.cli.plain_text import printable
from bot.errors import UserError

if TYPE_CHECKING:
    from bot.diagnosis.library import Library

playbook = typer.Typer(no_args_is_help=True, help="List playbooks, or start and test your own.")
_SCAFFOLD = Path(__file__).with_name("scaffold")
_DEFAULT_FOLDER = Path("my-playbooks")


class Listing(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    chart = "chart"
    values = "values"


@playbook.command("list")
def list_playbooks(
    playbooks: Playbooks = None,
    output: Annotated[Listing, typer.Option("--output", "-o", case_sensitive=False)] = Listing.text,
) -> None:
    """Show each playbook with its codes, fixes and the permissions it needs."""
    from bot.cli import reference

    library = _load(playbooks or ())
    if output is Listing.json:
        print(json.dumps(reference.as_json(library), indent=2))
    elif output is Listing.chart:
        print(reference.chart_rights(library))
    elif output is Listing.values:
        print(reference.chart_values(library))
    else:
        print(
            printable(reference.markdown(library) if output is Listing.markdown else reference.text(library))
        )


@playbook.command()
def new(
    code: Annotated[str, typer.Argument(help="What it finds, such as certificate-not-ready.")],
    folder: Annotated[
        Path, typer.Option("--playbooks", "--dir", help="Where your playbooks live.")
    ] = _DEFAULT_FOLDER,
    api_version: Annotated[str, typer.Option(help="Of the kind to watch.")] = "example.com/v1",
    kind: Annotated[str, typer.Option(help="The kind to watch.")] = "Widget",
    python: Annotated[bool, typer.Option("--python", help="In Python, not YAML.")] = False,
) -> None:
    """Start a playbook, with one case that it must find and one that it must leave alone."""
    for text, pattern, what in (
        (code, r"[a-z][a-z0-9]*(-[a-z0-9]+)*", "a code: lower-case words joined by hyphens"),
        (api_version, r"([a-z0-9.-]+/)?v[a-z0-9]+", "an API version such as cert-manager.io/v1"),
        (kind, r"[A-Z][A-Za-z0-9]*", "a kind such as Certificate"),
    ):
        if not re.fullmatch(pattern, text) or (text is code and len(code) > 60):
            raise UserError(f"{text!r} is not {what}.")
    home, values = folder / code, {"CODE": code, "API_VERSION": api_version, "KIND": kind}
    if home.exists():
        raise UserError(f"{home} already exists, and was left as it is.")
    other_language = "playbook.yaml" if python else "playbook.py.in"
    try:
        for model in sorted(p for p in _SCAFFOLD.rglob("*") if p.is_file() and p.name != other_language):
            target = home / str(model.relative_to(_SCAFFOLD)).removesuffix(".in")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(re.sub(r"@(\w+)@", lambda found: values[found[1]], model.read_text()))
            print(f"Wrote {target}")
    except OSError as error:
        raise UserError(f"Cannot write to {home}: {error.strerror}.") from error
    print(f"Edit it, then run: svcat-bot playbook test {folder}")


@playbook.command()
def test(
    folders: Annotated[list[Path] | None, typer.Argument(help="Default: my-playbooks.")] = None,
    playbooks: Playbooks = None,
) -> None:
    """Run the cases under a folder of playbooks, offline. Exits 1 when one gives another answer."""
    from bot.diagnosis.cases import cases_under, check_case
    from bot.diagnosis.loading import BUILT_IN
    from bot.logs import configure_logs

    configure_logs("critical")
    chosen = [*(folders or ()), *(playbooks or ())] or [_DEFAULT_FOLDER]
    library = _load(folder for folder in chosen if not folder.resolve().is_relative_to(BUILT_IN))
    cases = [case for folder in chosen for case in cases_under(folder.parent if folder.is_file() else folder)]
    if not cases:
        raise UserError(
            "Found no cases. A case is a folder under `cases` with a `dump` folder and an expect.json."
        )
    failed = 0
    for case in cases:
        differences = check_case(case, library)
        failed += bool(differences)
        print(printable("\n     ".join([f"{'FAIL' if differences else 'ok  '} {case}", *differences])))
    print(f"{len(cases) - failed} passed, {failed} failed")
    raise typer.Exit(1 if failed else 0)


def _load(folders: Iterable[Path]) -> "Library":
    """The service goes on without a Python playbook that fails to load. Its author must not."""
    from bot.diagnosis.loading import load_library, problems_of

    library = load_library(folders)
    for problem in problems_of(library):
        if problem.stray:
            print(printable(str(problem)), file=sys.stderr)
    if failures := [str(each) for each in problems_of(library) if not each.stray]:
        raise UserError("\n".join(failures))
    return library
