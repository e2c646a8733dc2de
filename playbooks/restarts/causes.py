"""The class of a crash's cause, in the bot's own words: a log's text reaches a channel only as an excerpt."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from playbooks.common.failed_calls import LOOPBACK


class Cause(NamedTuple):
    headline: str  # to follow the workload's name
    reason: str  # to follow "because"
    advice: str
    own: bool = True  # it lies in the workload's image or spec, so no node explains it


_COMMAND = Cause(
    "cannot run its command",
    "its command is not in the image, or cannot be executed",
    "Correct the container's command, or its image.",
)
_UNSTARTABLE = Cause(
    "cannot be started",
    "the runtime cannot start it",
    "Start from the runtime's message, and the pod's spec.",
)
HOOK = Cause(
    "fails its postStart hook",
    "its postStart hook fails, and the kubelet then kills it",
    "Make the hook succeed. It runs at once, and may be too early for the program.",
)
# In order: the earlier ones often end in the words of the later.
_BY_WORDS = {
    r"exec format error": Cause(
        "is built for another CPU",
        "its image or script is not for this node's CPU architecture",
        "Use an image for the node's architecture. A script needs a #! line.",
    ),
    r"error mounting .* to rootfs|not a directory: unknown": Cause(
        "cannot mount a path",
        "a volume cannot be mounted at its path",
        "Check the mount's subPath against the volume's keys, and whether the path is a file or a directory.",
    ),
    r"executable file (?:\S+ )?not found|command not found|\bexec:? \S+ (?:stat \S+ )?(?:no such file|permission denied)"
    r"|sh: (?:\d+: )?\S+: not found": _COMMAND,
    r"no space left on device|disk quota exceeded|\bENOSPC\b": Cause(
        "has no disk space left",
        "the disk that it writes to is full",
        "Enlarge the volume that it writes to. Never make room by deleting a database's files or write-ahead log.",
        own=False,
    ),
    r"OutOfMemoryError|heap out of memory": Cause(
        "runs out of heap",
        "its runtime's own heap runs out",
        "Raise the heap's size, keeping it well below the container's memory limit.",
    ),
    r"too many open files": Cause(
        "runs out of file handles",
        "it reaches a limit on open files or inotify watches",
        "Check the node's limits on open files and inotify instances, and whether the program leaks them.",
        own=False,
    ),
    r"plugin/loop: .*[Ll]oop .*detected": Cause(
        "forwards queries to itself",
        "the resolver that it forwards to leads back to it",
        "Point the kubelet's resolvConf, or the forward plugin, at the real upstream. Keep the loop plugin.",
    ),
    r"unknown (?:command|(?:shorthand |long )?flag|option)|flag provided but not defined"
    r"|unrecognized (?:VM )?(?:option|argument)": Cause(
        "rejects its arguments",
        "the program does not accept its command line",
        "Compare the command line with what this image's version accepts.",
    ),
    r"ModuleNotFoundError|ImportError|Cannot find module|ClassNotFoundException|NoClassDefFoundError"
    r"|error while loading shared libraries|Unable to access jarfile|GLIBC_\S+ not found": Cause(
        "lacks a module or library",
        "code that it needs is not in its image",
        "Compare the image with the last one that worked, and check that no mount hides its files.",
    ),
    r"is forbidden|cannot (?:get|list|watch|create) resource": Cause(
        "is refused by the API", "the API refuses one of its calls", "Start from the refused call in its log."
    ),
    r"no matches for kind|failed to wait for \S+ caches to sync": Cause(
        "cannot watch its resources",
        "it cannot list a kind of resource that it needs",
        "Check that its CRDs are installed in the version that it expects, and that it may list them.",
        own=False,
    ),
    r"leader ?election lost|failed to renew lease": Cause(
        "keeps losing its lease",
        "it cannot renew its leader lease in time",
        "Check how fast the API server and etcd answer, and whether the container is starved of CPU.",
        own=False,
    ),
    r"address already in use|EADDRINUSE": Cause(
        "finds its port taken",
        "the port that it listens on is in use",
        "Another process in the pod, or on the node's network, holds its port.",
    ),
    r"read-only file system|\bEROFS\b": Cause(
        "cannot write its files",
        "it writes to a read-only file system",
        "Mount a writable volume at that path. If it is one already, check that volume's health.",
        own=False,
    ),
    r"permission denied|operation not permitted|\bEACCES\b|AccessDeniedException: /": Cause(
        "is denied a permission",
        "it is denied a file or an operation",
        "Compare the pod's security context with the owner and mode of what it opens.",
    ),
    r"files are incompatible with server|migration.{0,40}fail|fail.{0,40}migrat|Dirty database version": Cause(
        "does not fit its data",
        "its data or schema is not in the state that this version needs",
        "Back the data up before changing versions or repairing a migration.",
    ),
    r"(?:variable|env\b|setting|(?-i:\b[A-Z]+_[A-Z_]+\b))"
    r".{0,60}(?:not (?:set|defined|specified)|required|missing|must be)"
    r"|missing (?:required )?(?:env|setting|config)|Could not resolve placeholder|KeyError: '(?-i:[A-Z_]+)'"
    r"|password is not specified": Cause(
        "lacks a setting",
        "a setting that it requires is missing",
        "Compare its environment and configuration with what this image's version requires.",
    ),
    r"error during parsing|unknown directive|yaml: (?:line|unmarshal)|(?:invalid|bad) config"
    r"|(?:pars|load|read|validat)\w* (?:\w+ )?config|config\w* (?:\w+ )?(?:error|is invalid)": Cause(
        "rejects its configuration",
        "it cannot load its configuration",
        "Correct the configuration at the place that its log names, or restore the last one that worked.",
    ),
    r"no such file or directory|FileNotFound|\bENOENT\b": Cause(
        "misses a file",
        "a file that it needs is not there",
        "Compare the path in its log with its mounts and image.",
    ),
    rf"{LOOPBACK}.{{0,60}}refused|ECONNREFUSED {LOOPBACK}": Cause(
        "finds nothing on localhost",
        "it calls its own pod, where nothing listens on that port",
        "If that is a default address, its setting is missing. Otherwise look at the container that should listen.",
    ),
    r"^panic: runtime error|NullPointerException|segmentation (?:fault|violation)": Cause(
        "crashes on a bug",
        "the program hits a defect of its own",
        "Give its authors the stack trace, and compare image and settings with what last worked.",
    ),
}
_BY_EXIT_CODE = {
    126: _COMMAND,
    127: _COMMAND,
    132: Cause(
        "needs another CPU",
        "it uses an instruction that this node's CPU lacks",
        "Use a build for this CPU, or nodes that have the instruction set.",
    ),
}
FINISHES = Cause(
    "exits instead of serving",
    "its command finishes, though it is expected to keep running",
    "Run the program in the foreground, or use a Job if it is meant to finish.",
)


def cause_of(said: Sequence[str], exit_code: int | None, *, never_started: bool) -> Cause | None:
    """`said` is the telling lines of the run that ended."""
    for words, cause in _BY_WORDS.items():
        if any(re.search(words, line, re.IGNORECASE) for line in said):
            return cause
    return _UNSTARTABLE if never_started else _BY_EXIT_CODE.get(exit_code or 0)
