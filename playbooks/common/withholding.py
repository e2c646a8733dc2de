"""Takes commands and their arguments, which may hold passwords, out of the kubelet's messages."""

import re

from bot.playbook import Pod

_WITHHELD = "[withheld]"
# Each runs to the end of the message where its closing words are missing, since events are cut short.
_QUOTING = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r'(command timed out: )".*?(?:"( timed out after [\w.]+)\s*)?$',
        r"^(.{0,120}?probe (?:failed|errored)\b.{0,300}?\bcommand )(?!timed out|not found)\S.*( timed out)",
        r'^(.{0,120}?probe (?:failed|errored)\b.{0,300}?\bcommand )".*()',
        r"(lifecycle hook )\(.*()",
        r"(\bcommand )'.*'( exited with \d+).*",
        # One word is only a program's name. More is a whole command line, given in its place.
        r'(\bexec: )\\*"(?![\w./-]+\\*":).*?(?:(: (?:executable file not found|no such file|permission denied).*))?$',
        r"(executable file )`(?![\w./-]+`).*`( not found)",
        r'(\b(?:Get|Head) "?https?://[^\s?"]*\?)[^\s"]*()',
    )
)
_SHELL_TRACE = re.compile(r"(^|probe failed: )\++ .*", re.MULTILINE)
_SEPARATORS = re.compile(r"""[\s"'`;|&()<>]+""")
_INNER_SEPARATORS = re.compile(r"[=:/@,?]+")
_HARMLESS = re.compile(r"localhost|127\.0\.0\.1|https?|--?[a-zA-Z]?|--[a-z-]+|.{0,2}")
_HOOK_ENDED = re.compile(r"\bcommand '(.*)' exited with \d+: (.*)", re.DOTALL)
_PROBE = re.compile(r"(?:Liveness|Readiness|Startup) probe (?:failed|errored|warning)\b")


def without_commands(message: str) -> str:
    for pattern in _QUOTING:
        message = pattern.sub(rf"\1{_WITHHELD}\2", message)
    return message


def probe_message(message: str, pod: Pod) -> str:
    """Also without the arguments that a probe's command repeats in its own output."""
    start = _PROBE.search(message)
    message = without_commands(message)
    if start is None or _WITHHELD in message:
        return message
    head, output = message[: start.end()], _SHELL_TRACE.sub(r"\1", message)[start.end() :]
    return head + _without(_arguments(pod), output)


def hook_output(message: str) -> str:
    """What a failed hook wrote, without the arguments of its command. It belongs in an excerpt."""
    found = _HOOK_ENDED.search(message)
    if found is None:
        return ""
    output = re.sub(r"\\(.)", lambda each: "\n" if each[1] == "n" else each[1], found[2])
    output = _SHELL_TRACE.sub("", output.replace(', message: "', "\n").removesuffix('"'))
    return " ".join(_without(_words_in(found[1].replace("\\", " ")), output).split())


def _without(arguments: set[str], output: str) -> str:
    words = sorted(arguments, key=len, reverse=True)
    repeated = "|".join(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])" for word in words)
    return re.sub(repeated, _WITHHELD, output) if words else output


def _arguments(pod: Pod) -> set[str]:
    found: set[str] = set()
    for container in pod.spec.containers + pod.spec.init_containers:
        for probe in (container.liveness_probe, container.readiness_probe, container.startup_probe):
            command = probe.exec.command if probe and probe.exec else ()
            found |= _words_in(" ".join(command))
    return found


def _words_in(command: str) -> set[str]:
    found: set[str] = set()
    for word in _SEPARATORS.split(command)[1:]:
        found |= {word, *_INNER_SEPARATORS.split(word)}
        if re.match(r"-\w", word):
            found.add(word[2:])  # as in -pPASSWORD
    return {word for word in found if not _HARMLESS.fullmatch(word)}
