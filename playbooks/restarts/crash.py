"""A container that ends by itself, again and again."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import DAEMON_SET, STATEFUL_SET, Code, Event, Excerpt, Finding, Link, Need, View, shorten
from playbooks.common.dependencies import Obstacle
from playbooks.common.failed_calls import FATAL, is_mild
from playbooks.common.probe_failures import events_about
from playbooks.common.withholding import hook_output, without_commands
from playbooks.restarts.causes import FINISHES, HOOK, Cause, cause_of
from playbooks.restarts.dependencies import obstacle_of
from playbooks.restarts.last_words import last_words
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting

CRASH_LOOP = Code(
    "crash-loop",
    about="A container keeps exiting, and neither a probe nor its memory limit is shown to be the cause.",
    evidence="Restart counts, the last exit code, and the telling lines of the last run's log.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=30,
)

_AT_ONCE = timedelta(seconds=15)
_EVENT_LAG = timedelta(hours=1)
_SOON_AFTER = timedelta(minutes=30)
_ONSET = timedelta(minutes=1)  # the start of a loop is an estimate
_EXIT_CODES = {
    0: "Exit code 0: the command finishes, or goes into the background, but is expected to keep running",
    126: "Exit code 126: the command cannot be executed",
    127: "Exit code 127: the command or a library is not in the image",
    128: "Exit code 128: the runtime could not start the command",
    132: "Exit code 132 (SIGILL): the program uses an instruction that this CPU lacks",
    134: "Exit code 134 (SIGABRT): the program aborted itself",
    137: "Exit code 137 (SIGKILL): it was killed, but nothing shows by what",
    139: "Exit code 139 (SIGSEGV): the program made a bad memory access",
    143: "Exit code 143 (SIGTERM): it was told to stop, but nothing shows by what",
}


def crash_finding(loop: Loop) -> Finding:
    lead, name = loop.lead, loop.subject.name
    excerpts = last_words(loop.view, lead)
    hook = _failed_hook(loop)
    hindered = obstacle_of(loop.view, lead)
    cause = HOOK if hook else _cause(lead, excerpts, hindered)
    if cause and not hook:
        hindered = None
    ending = "fails to start" if lead.never_started else "keeps exiting"
    ending += f" with code {lead.last.exit_code}" if lead.last and not (lead.never_started or hook) else ""
    if cause:
        title, why, advice = f"{name} {cause.headline}", f" because {cause.reason}.", cause.advice
    elif hindered:
        title, why, advice = f"{name} {hindered.words}", f". {hindered.sentence}.", hindered.advice
    else:
        title, why, advice = f"{name} keeps crashing", ".", _general_advice(lead)
    blocks = " The pod's other containers never start." if lead.is_init and not lead.is_sidecar else ""
    if hook:
        message = shorten(" ".join(without_commands(hook.message).split()), 500)
        lines = tuple(filter(None, (message, shorten(hook_output(hook.message), 500))))
        excerpts = (Excerpt(lead.pod.namespace, f"{lead.pod.name} {hook.reason}", lines), *excerpts)
    finding = loop.finding(
        CRASH_LOOP.name,
        title=title,
        summary=f"{loop.who} {ending}{why}{blocks}",
        evidence=[*([hindered.sentence] if hindered else []), *([] if hook else _meaning(lead))],
        lacks=hindered.links if hindered else (),
        shares=_awaits_retry(hindered),
        excerpts=excerpts,
        node_at_fault=lead.lost_by_node,
        own_fault=cause is not None and cause.own,
        advice=advice,
        no_fix="The kubelet already restarts it, and one more restart would change nothing.",
    )
    if hindered or lead.lost_by_node or not _follows_deploy_of_set(loop.view, finding):
        return finding
    return replace(
        finding,
        no_fix=f"It began soon after a deploy. If the old release can work with the data as it is now, "
        f"ask for it with /svcat rollback {loop.subject.slashed}",
    )


def _follows_deploy_of_set(view: View, finding: Finding) -> bool:
    """Only a Deployment is offered a rollback unasked."""
    if finding.subject.kind_id not in (STATEFUL_SET.id, DAEMON_SET.id) or finding.since is None:
        return False
    last = next((each for each in view.changes(finding.subject) if each.aspect == "template"), None)
    if last is None or not last.diff or last.summary == "restarted":
        return False
    return finding.since - _SOON_AFTER <= last.at <= finding.since + _ONSET


def _cause(lead: Restarting, excerpts: Sequence[Excerpt], hindered: Obstacle | None) -> Cause | None:
    if lead.lost_by_node:
        return None
    said = [line for excerpt in excerpts for line in excerpt.lines]
    if hindered:
        # A failed call is wrapped in all sorts of words, so only another fatal line outweighs it.
        calls = {line.strip() for line in hindered.error.lines}
        if hindered.culprits or any(FATAL.search(line) for line in calls):
            return None
        said = [line for line in said[-1:] if line not in calls and FATAL.search(line)]
    code = lead.last.exit_code if lead.last else None
    found = cause_of([line for line in said if not is_mild(line)], code, never_started=lead.never_started)
    return found or (
        FINISHES if code == 0 and not hindered and not _may_have_been_stopped(lead, said) else None
    )


def _may_have_been_stopped(lead: Restarting, said: Sequence[str]) -> bool:
    if (lead.survived or timedelta(0)) > _AT_ONCE:
        return True
    return any(word in line.lower() for line in said for word in ("sigterm", "signal", "shutting down"))


def _failed_hook(loop: Loop) -> Event | None:
    lead = loop.lead
    started = lead.last.started_at if lead.last else None
    for event in events_about(loop.view, lead.pod, lead.name):
        old = started and event.last_seen and event.last_seen < started - _EVENT_LAG
        if event.reason == "FailedPostStartHook" and not old:
            return event
    return None


def _awaits_retry(hindered: Obstacle | None) -> tuple[Link, ...]:
    """Callers that still back off when their Service is back are one incident until they have tried again."""
    backend = hindered.destination.backend if hindered and hindered.destination else None
    if backend is None or not backend.just_up:
        return ()
    return (Link(Need("retry", backend.ref.slashed), f"It too has yet to get through to {backend.ref}."),)


def _meaning(lead: Restarting) -> list[str]:
    if lead.lost_by_node:
        return ["The runtime lost the container, as when its node or the pod's sandbox restarts"]
    return [_EXIT_CODES[lead.last.exit_code]] if lead.last and lead.last.exit_code in _EXIT_CODES else []


def _general_advice(lead: Restarting) -> str:
    if lead.lost_by_node or (lead.last and lead.last.exit_code in (0, 137, 143)):
        return "Look in the pod's events, and in the node's kubelet and kernel logs, for what stopped it."
    return "Read the log of its last run, and compare image, arguments and settings with what last worked."
