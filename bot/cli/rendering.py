"""A diagnosis for a person: a cause tree for the terminal, and Markdown for a ticket."""

from datetime import datetime

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from bot.cli import report_words as words
from bot.cli.plain_text import markdown_block, markdown_text, printable
from bot.diagnosis.report import Report, evidence_with_logs, plans_of
from bot.model.changes import Change
from bot.model.diffs import plan_lines
from bot.model.incidents import CauseTree
from bot.model.plans import Plan
from bot.model.words import count

_COLOURS = {"critical": "bold red", "warning": "bold yellow", "info": "dim"}
_INDEX_LINES = 15
_NOTES = 10
_CHANGES = 3
_DIFF_LINES = 8


def print_tree(report: Report, verbose: bool = False) -> None:
    console = Console(highlight=False, emoji=False, markup=False)
    notes = [tree for tree in report.incidents if tree.severity == "info"]
    console.print(printable(words.heading(report)), style="bold")
    console.print(words.verdict(report))
    if report.alerts:
        console.print(_index(report))
    console.print()
    for number, tree in enumerate(report.alerts, 1):
        console.print(_branch(tree, report.now, number))
        if elsewhere := words.elsewhere(report, tree):
            console.print(elsewhere, style="dim")
        for plan in plans_of(tree):
            console.print(_rows(_plan_rows(plan)))
        _print_commands(console, report.commands(tree.root))
        console.print()
    if notes:
        console.print("Not alerting", style="bold")
        shown = notes if verbose else notes[:_NOTES]
        for tree in shown:
            lines = [words.note(tree)]
            lines += [f"Fix: {plan.title}" for plan in plans_of(tree)]
            console.print(Padding(Text(printable("\n".join(lines))), (0, 0, 0, 2), expand=False))
        if len(notes) > len(shown):
            console.print(f"  And {len(notes) - len(shown)} more, which --verbose lists.", style="dim")
        console.print()
    title, gaps = words.gaps(report, verbose)
    if gaps:
        console.print(title, style="bold")
        for gap in gaps:
            console.print(Padding(Text(printable(gap), "dim"), (0, 0, 0, 2), expand=False))
        console.print()
    if report.incidents:
        console.print(words.verdict(report), style="bold")  # what is left on the screen


def markdown(report: Report, verbose: bool = False) -> str:
    parts = [f"# {markdown_text(words.heading(report))}", words.verdict(report), _markdown_index(report)]
    for tree in report.incidents:
        for depth, branch in tree.branches():
            symptom, finding = branch.symptom, branch.root
            heading = (
                f"### Effect: {markdown_text(branch.title)}"
                if depth
                else f"## {tree.severity.capitalize()}: {markdown_text(branch.title)}"
            )
            parts += [
                heading,
                markdown_text(words.identity(symptom, report.now)),
                markdown_text(finding.summary),
            ]
            facts = filter(None, (branch.reason, *finding.evidence))
            parts.append("\n".join(f"- {markdown_text(line)}" for line in facts))
            parts += [markdown_block([f"# {excerpt.source}", *excerpt.lines]) for excerpt in finding.excerpts]
            for change in [] if depth else words.changes(tree):
                parts.append(f"**Changed.** {markdown_text(words.change_line(change, report.now))}")
                parts += [markdown_block(change.diff)] if change.diff else []
            parts += [f"**{label}.** {markdown_text(text)}" for label, text in words.guidance(symptom)]
            parts += [markdown_block(report.commands(finding), "sh")] if finding.commands else []
        parts.append(words.elsewhere(report, tree))
        for plan in plans_of(tree):
            parts += [f"### Fix: {markdown_text(plan.title)}", markdown_block(plan_lines([plan]))]
            parts.append("\n".join(f"- {markdown_text(line)}" for line in words.plan_remarks(plan)))
    title, gaps = words.gaps(report, verbose)
    if gaps:
        parts += [f"## {title}", "\n".join(f"- {markdown_text(gap)}" for gap in gaps)]
    return "\n\n".join(filter(None, parts))


def _index(report: Report) -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for number, tree in enumerate(report.alerts[:_INDEX_LINES], 1):
        table.add_row(
            str(number),
            Text(tree.severity, _COLOURS[tree.severity]),
            Text(printable(words.index_entry(tree))),
        )
    if len(report.alerts) > _INDEX_LINES:
        table.add_row("", "", f"and {len(report.alerts) - _INDEX_LINES} more")
    return table


def _markdown_index(report: Report) -> str:
    lines = [
        f"{number}. **{tree.severity.capitalize()}:** {markdown_text(words.index_entry(tree))}"
        for number, tree in enumerate(report.alerts[:_INDEX_LINES], 1)
    ]
    more = len(report.alerts) - len(lines)
    return "\n".join(lines) + (f"\n\nAnd {more} more." if more else "")


def _change_lines(changes: list[Change], now: datetime) -> list[str]:
    lines = []
    for change in changes[:_CHANGES]:
        lines += [words.change_line(change, now), *(f"  {line}" for line in change.diff[:_DIFF_LINES])]
        if len(change.diff) > _DIFF_LINES:
            lines.append(f"  and {count(len(change.diff) - _DIFF_LINES, 'more line')}")
    return lines + ([f"and {count(len(changes) - _CHANGES, 'earlier change')}"] if changes[_CHANGES:] else [])


def _labelled(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if number else label, line) for number, line in enumerate(lines)]


def _branch(tree: CauseTree, now: datetime, number: int = 0) -> Tree:
    """Only a root has a number."""
    finding = tree.root
    label = (f"{number}. {tree.severity.upper()} ", _COLOURS[tree.severity]) if number else ""
    parts: list[RenderableType] = [
        Text.assemble(label, (printable(tree.title), "bold")),
        Text(printable(words.identity(tree.symptom, now)), "dim"),
        Text(printable(finding.summary)),
    ]
    if number:
        changes = _labelled("Changed", _change_lines(words.changes(tree), now))
        evidence = _labelled("Evidence", evidence_with_logs(finding))
        said = (("Advice", finding.advice), ("Still checking", tree.awaited), ("No safe fix", tree.no_fix))
        guidance = [row for row in said if row[1]]
        parts.append(_rows([*changes, *evidence, *guidance]))
    branch = Tree(Group(*parts), guide_style="dim")
    branch.children = [_branch(effect, now) for effect in tree.effects]
    return branch


def _plan_rows(plan: Plan) -> list[tuple[str, str]]:
    return [("Fix", plan.title), *(("", line) for line in (*plan_lines([plan]), *words.plan_remarks(plan)))]


def _print_commands(console: Console, commands: list[str]) -> None:
    for number, command in enumerate(commands):
        # Unwrapped, so that it can be copied.
        console.print(
            Text.assemble((f"{'' if number else 'See':13}", "cyan"), printable(command)), soft_wrap=True
        )


def _rows(rows: list[tuple[str, str]]) -> Table:
    table = Table.grid()
    table.add_column(style="cyan", width=13)
    table.add_column(overflow="fold")
    for label, text in rows:
        table.add_row(label, Text(printable(text)))
    return table
