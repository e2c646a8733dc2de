"""A diagnosis for a person: a cause tree for the terminal, and Markdown for a ticket."""

from datetime import datetime

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from bot.cli.plain_text import markdown_block, markdown_text, printable
from bot.diagnosis.report import Report, evidence_with_logs, plans_of, timestamp
from bot.model.diffs import plan_lines
from bot.model.incidents import CauseTree, Symptom
from bot.model.plans import Plan
from bot.model.words import count, span

_COLOURS = {"critical": "bold red", "warning": "bold yellow", "info": "dim"}


def print_tree(report: Report) -> None:
    console = Console(highlight=False, emoji=False, markup=False)
    notes = [tree for tree in report.incidents if tree.severity == "info"]
    for tree in report.alerts:
        console.print(_branch(tree, report.now, is_root=True))
        for plan in plans_of(tree):
            console.print(_rows(_plan_rows(plan)))
        _print_commands(console, report.commands(tree.root))
        console.print()
    if notes:
        console.print("Not alerting", style="bold")
        for tree in notes:
            young = "" if tree.symptom.served else ", under its hold time"
            lines = [f"{tree.root.code} · {tree.root.subject}{young}: {tree.root.summary}"]
            lines += [f"Fix: {plan.title}" for plan in plans_of(tree)]
            console.print(Padding(Text(printable("\n".join(lines))), (0, 0, 0, 2), expand=False))
        console.print()
    if report.gaps:
        console.print("Gaps", style="bold")
        for gap in report.gaps:
            console.print(Padding(Text(printable(gap), "dim"), (0, 0, 0, 2), expand=False))
        console.print()
    console.print(_verdict(report), style="bold")


def markdown(report: Report) -> str:
    parts = ["# Diagnosis", _verdict(report)]
    for tree in report.incidents:
        for depth, branch in tree.branches():
            symptom, finding = branch.symptom, branch.root
            heading = (
                f"### Effect: {markdown_text(finding.title)}"
                if depth
                else f"## {tree.severity.capitalize()}: {markdown_text(finding.title)}"
            )
            parts += [heading, markdown_text(_identity(symptom, report.now)), markdown_text(finding.summary)]
            facts = filter(None, (branch.reason, *finding.evidence))
            parts.append("\n".join(f"- {markdown_text(line)}" for line in facts))
            parts += [markdown_block([f"# {excerpt.source}", *excerpt.lines]) for excerpt in finding.excerpts]
            parts += [f"**{label}.** {markdown_text(text)}" for label, text in _guidance(symptom)]
            parts += [markdown_block(report.commands(finding), "sh")] if finding.commands else []
        for plan in plans_of(tree):
            parts += [f"### Fix: {markdown_text(plan.title)}", markdown_block(plan_lines([plan]))]
            parts.append("\n".join(f"- {markdown_text(line)}" for line in _plan_remarks(plan)))
    if report.gaps:
        parts += ["## Gaps", "\n".join(f"- {markdown_text(gap)}" for gap in report.gaps)]
    return "\n\n".join(filter(None, parts))


def _verdict(report: Report) -> str:
    alerts = count(len(report.alerts), "alert") if report.alerts else "No alerts"
    others = len(report.incidents) - len(report.alerts)
    return f"{alerts}{', ' + count(others, 'note') if others else ''}, as of {timestamp(report.now)}."


def _identity(symptom: Symptom, now: datetime) -> str:
    age = f" · for {span(now - symptom.since)}" if symptom.finding.since else ""
    return f"{symptom.finding.code} · {symptom.finding.subject}{age}"


def _guidance(symptom: Symptom) -> list[tuple[str, str]]:
    return [
        (label, text)
        for label, text in (("Advice", symptom.finding.advice), ("No safe fix", symptom.finding.no_fix))
        if text
    ]


def _branch(tree: CauseTree, now: datetime, *, is_root: bool = False) -> Tree:
    finding = tree.root
    label = (f"{tree.severity.upper()} ", _COLOURS[tree.severity]) if is_root else ""
    parts: list[RenderableType] = [
        Text.assemble(label, (printable(finding.title), "bold")),
        Text(printable(_identity(tree.symptom, now)), "dim"),
        Text(printable(finding.summary)),
    ]
    if is_root:
        evidence = [
            ("" if number else "Evidence", line) for number, line in enumerate(evidence_with_logs(finding))
        ]
        parts.append(_rows([*evidence, *_guidance(tree.symptom)]))
    branch = Tree(Group(*parts), guide_style="dim")
    branch.children = [_branch(effect, now) for effect in tree.effects]
    return branch


def _plan_rows(plan: Plan) -> list[tuple[str, str]]:
    return [("Fix", plan.title), *(("", line) for line in (*plan_lines([plan]), *_plan_remarks(plan)))]


def _plan_remarks(plan: Plan) -> list[str]:
    facts = f"{plan.fix} · {plan.risk} risk · {'can' if plan.undoable else 'cannot'} be undone"
    return [facts, *plan.notes, *([f"Still to check live: {'; '.join(plan.owed)}"] if plan.owed else [])]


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
