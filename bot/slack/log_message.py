"""The end of a log in Slack: whose it is, which run's, and how to get another."""

import re
from collections.abc import Sequence

from msgspec import Struct

from bot.diagnosis.inspection import MaskedLog
from bot.diagnosis.naming import BadName, split_options
from bot.diagnosis.object_state import container_state, ending_of, pod_state
from bot.model.objects.pods import ContainerStatus, Pod
from bot.model.words import count, listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block, Message, Span
from bot.slack.parsing import Misuse

# Half of what is read, so that masking sees the start of whatever runs on into the lines shown.
_MOST_LINES = 100
_USUAL_LINES = 30
_LONGEST_LINE = 500
_MOST_OTHER_PODS = 3
_OPTIONS = {
    "c": "container", "container": "container", "lines": "lines", "tail": "lines",
    "p": "previous", "previous": "previous", "current": "current",
}  # fmt: skip


class LogWish(Struct, frozen=True):
    """What is left unset is for the bot to choose."""

    container: str = ""
    previous: bool | None = None
    lines: int = _USUAL_LINES


class ShownLog(Struct, frozen=True):
    cluster: str
    pod: Pod
    container: ContainerStatus
    previous: bool
    log: MaskedLog
    other_pods: Sequence[Pod]
    command: str  # asks for this pod's log


def read_wish(text: str) -> tuple[str, LogWish]:
    """The text that names the object, and the options."""
    try:
        words, options = split_options(text, _OPTIONS, ("previous", "current"))
    except BadName as error:
        raise Misuse(str(error)) from error
    lines = options.get("lines", str(_USUAL_LINES))
    if not re.fullmatch("[0-9]{1,9}", lines) or not int(lines):
        raise Misuse(f"--lines takes a number from 1 to {_MOST_LINES}.")
    runs = {
        (run == "previous") == (options[run] != "false") for run in ("previous", "current") if run in options
    }
    if len(runs) > 1:
        raise Misuse("Choose one of --previous and --current.")
    wish = LogWish(options.get("container", "").lower(), next(iter(runs), None), min(int(lines), _MOST_LINES))
    return " ".join(words), wish


def log_message(shown: ShownLog, most_lines: int) -> Message:
    title = f"Log of {shown.pod.ref.qualified_name}, container {shown.container.name}"
    head = b.rich(b.line(b.bold(title), f" in {shown.cluster}\n", *_run(shown)))
    choices = b.labelled("For another", _choices(shown))
    lines = [shorten(line, _LONGEST_LINE) for line in shown.log.lines[-most_lines:]]
    if not lines:
        return Message(b.escaped(title), [head, b.rich(b.line("This run has logged nothing.")), *choices])
    # The oldest lines go first, since the last ones tell why it ended.
    for start in range(len(lines)):
        blocks = [head, *_tail(shown.log, lines[start:], cut=start > 0), *choices]
        if b.fits(blocks):
            break
    return Message(b.escaped(title), blocks)


def _tail(log: MaskedLog, lines: list[str], *, cut: bool) -> list[Block]:
    amount = f"The last {count(len(lines), 'line')}" + (", as no more fit" if cut else "")
    last_at = b.ago(log.last_at, "newest written ") if log.last_at else ""
    privacy = "Only you see this, and it is audited. Masking is best effort."
    return [b.rich(b.preformatted(lines)), b.context(amount, last_at, privacy)]


def _run(shown: ShownLog) -> list[Span]:
    status = shown.container
    restarts = f" after {count(status.restart_count, 'restart')}" if status.restart_count else ""
    ending = status.last_state.terminated
    if ending and (shown.previous or status.state.waiting):
        ended = b.ago(ending.finished_at, " ") if ending.finished_at else ""
        now = f". Now: {container_state(status)}{restarts}."
        return ["The previous run, which ended", ended, f" with {ending_of(ending)}{now}"]
    return [f"The current run: {container_state(status)}{restarts}."]


def _choices(shown: ShownLog) -> list[list[Span]]:
    status, spec = shown.container, shown.pod.spec
    options: list[Span] = [b.code(shown.command), " takes ", b.code("--lines N"), f" (up to {_MOST_LINES})"]
    if status.last_state.terminated and not status.state.waiting:
        options += [", ", b.code("--current" if shown.previous else "--previous")]
    if others := [
        each.name for each in (*spec.containers, *spec.init_containers) if each.name != status.name
    ]:
        options += [", ", b.code("-c NAME"), f" (also here: {listing(others)})"]
    if not shown.other_pods:
        return [options]
    pods = (f"{pod.name} ({pod_state(pod)})" for pod in shown.other_pods)
    return [options, [f"Or name another pod: {listing(pods, _MOST_OTHER_PODS)}"]]
