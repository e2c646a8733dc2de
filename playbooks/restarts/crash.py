"""A container that ends by itself, again and again."""

import re
from datetime import timedelta

from bot.playbook import Code, Finding
from playbooks.common.dependencies import blame_on
from playbooks.restarts.dependencies import dependency_evidence, failing_dependencies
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
_ADVICE = {
    r"exec format error": "The image or script is not built for this node's CPU architecture.",
    r"OutOfMemoryError|heap out of memory": (
        "The runtime's own heap ran out. Raise its size, keeping it well below the container's memory limit."
    ),
    r"unknown (command|flag|option)|flag provided but not defined|unrecognized (option|argument)": (
        "The program rejects its command line. Compare command and args with this image's version."
    ),
    r"executable file not found|command not found": "Correct the container's command, or its image.",
    r"is forbidden|cannot (get|list|watch|create) ": "An API refuses one of its calls. Start from that line.",
    r"permission denied|read-only file system|operation not permitted": (
        "Compare the pod's security context with the owner and mode of what it opens."
    ),
    r"address already in use": "Another process in the pod, or on the node's network, holds its port.",
    r"no space left on device": (
        "Enlarge the volume that it writes to. Never make room by deleting a database's files or write-ahead log."
    ),
    r"x509: |certificate verify failed": "A certificate is not trusted or has expired. Check its CA bundle.",
    r"no such host|connection refused|i/o timeout|no route to host|ECONNREFUSED": (
        "It cannot reach something that it depends on. Check the address in its log first."
    ),
}


def crash_finding(loop: Loop) -> Finding:
    lead = loop.lead
    excerpts = last_words(loop.view, lead)
    failing = failing_dependencies(loop, lead)
    said = "\n".join(line for excerpt in excerpts for line in excerpt.lines)
    advice = next((text for pattern, text in _ADVICE.items() if re.search(pattern, said, re.IGNORECASE)), "")
    exit_code = f" with code {lead.last.exit_code}" if lead.last else ""
    blocks = ", so the pod's other containers never start" if lead.is_init and not lead.is_sidecar else ""
    return loop.finding(
        CRASH_LOOP.name,
        title=f"{loop.subject.name} keeps crashing",
        summary=f"{loop.who} keeps exiting{exit_code}{blocks}.",
        evidence=[*dependency_evidence(failing), *_meaning(lead)],
        dependencies=blame_on(failing),
        excerpts=excerpts,
        node_at_fault=lead.lost_by_node,
        advice=advice or _general_advice(lead),
        no_fix="The kubelet already restarts it, and one more restart would change nothing.",
    )


def _meaning(lead: Restarting) -> list[str]:
    if lead.lost_by_node:
        return ["The runtime lost the container, as when its node or the pod's sandbox restarts"]
    return [_EXIT_CODES[lead.last.exit_code]] if lead.last and lead.last.exit_code in _EXIT_CODES else []


def _general_advice(lead: Restarting) -> str:
    if lead.lost_by_node or (lead.last and lead.last.exit_code in (137, 143)):
        return "Look in the pod's events, and in the node's kubelet and kernel logs, for what stopped it."
    if lead.last and lead.last.exit_code == 0:
        return "Run the program in the foreground, or use a Job if it is meant to finish."
    return "Read the log of its last run, and compare image, arguments and settings with what last worked."
