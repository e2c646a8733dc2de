"""Takes a condition's message apart into claims that the cluster can confirm or refute.

Whatever no pattern accounts for is kept as unread, so that a new wording is never taken for a false claim.
"""

import re
from typing import Literal, NamedTuple

from playbooks.operators.conditions import LONGEST_MESSAGE

About = Literal["api", "workload", "router", "pod", "node"]


class Claim(NamedTuple):
    """Says that something is down or incomplete. A workload without a name is the operator's main one."""

    about: About
    name: str
    namespace: str = ""


class Statement(NamedTuple):
    claims: tuple[Claim, ...]
    unread: bool


_LABEL = r"[a-z0-9][a-z0-9-]{0,62}"
_DOTTED = r"[a-z0-9][a-z0-9.-]{0,252}"
_VERSION = r"v\d+(?:(?:alpha|beta)\d+)?"
_NAME = rf"(?P<name>{_LABEL})"
_SLASHED = rf"/?(?:(?P<namespace>{_LABEL})/)?{_NAME}"
_SUFFIXED = rf"{_NAME}\.(?P<namespace>{_LABEL})"
_KIND = r"(?i:deployment|daemon ?set|statefulset)"
_BUSY = r"the server is currently unable to handle the request"
# Only a 5xx is about the API. A refusal or a TLS error may be true for the operator and not for the bot.
_API_ERROR = rf"(?:an attempt failed with statusCode = )?5\d\d(?:, err = {_BUSY}| \({_BUSY}\))?"
_COUNTS = r"(?:\.? status: \([^()]*\))?"

_FORMS: dict[About, tuple[str, ...]] = {
    "api": (
        rf'"?(?P<name>{_VERSION}\.{_DOTTED})"? is not ready: {_API_ERROR}',
        rf'"?(?P<group>{_DOTTED})\.(?P<version>{_VERSION})"? is not ready: {_API_ERROR}',
        # This one repeats the APIService's own condition, whatever that said.
        rf"apiservices?(?:\.apiregistration\.k8s\.io)?/(?P<name>{_DOTTED}): not available(?::.*)?",
    ),
    "node": (
        rf'node "(?P<name>{_DOTTED})" not ready(?: since [^"]*? because \w* ?\(.*?\)(?=, node "|$))?',
        r'node\(s\) "(?P<name>[a-z0-9.,-]+)" not ready',
    ),
    "router": (
        rf'(?:The )?"{_NAME}" ingress controller reports \w+=\w+(?=.*Deployment\w+=False)',
        rf'ingresscontroller "{_NAME}" is degraded(?=.*Deployment\w+=False)',
    ),
    "pod": (
        rf'pods?/(?P<name>{_DOTTED}) container[ =]"{_LABEL}" is not ready(?:: unknown reason)?',
        rf'pods?/(?P<name>{_DOTTED}) container[ =]"{_LABEL}" is waiting: .*',
    ),
    "workload": (
        rf"no {_SUFFIXED} pods available on any node",
        r"no (?:(?P<name>[a-z][a-z -]{0,62}?) )??(?:daemon |deployment )?pods available on any node",
        rf"\d+ of \d+ requested instances are unavailable(?: for {_SUFFIXED})?(?: \([^()]*\))?",
        rf"{_KIND}/{_SUFFIXED}: no replicas are available",
        rf"{_KIND}/{_SUFFIXED}: \d+/\d+ pods have been updated to the latest generation"
        r"(?: and \d+/\d+ pods are available)?",
        rf'{_KIND} "{_SLASHED}" (?:is not available|update is rolling out)(?: \([^()]*\))?',
        rf'{_KIND} "{_SLASHED}" (?:is not yet scheduled on any nodes|has no available [pP]ods?(?:\(s\))?)',
        rf'{_KIND} "{_SLASHED}" rollout is not making progress'
        rf"(?: - last change \S+| - pod {_DOTTED} is in CrashLoopBackOff State)?",
        rf"waiting for (?:DaemonSet|Deployment)Rollout of {_SLASHED}: (?:context deadline exceeded: )?"
        rf"(?:got \d+ unavailable \w+|expected \d+ [\w ]+, got \d+[\w ]*|{_KIND} \S+ is not ready{_COUNTS})",
        rf'{_KIND} "?{_SLASHED}"? (?:is not ready|has no available (?:pods|replicas)){_COUNTS}',
        rf"0 (?:pods|replicas) available for {_NAME} deployment",
        rf"The {_KIND}(?: {_NAME})? does not have available replicas",
        r"Waiting for Deployment(?: to deploy pods)?",
        r"Have \d+ available DNS pods, want \d+|No DNS pods are available",
        r"Have \d+ available (?P<name>node-resolver) pods, want \d+",
    ),
}
_PATTERNS = [(about, re.compile(rf"(?<![\w.-])(?:{form})")) for about in _FORMS for form in _FORMS[about]]

# Words that lead up to a claim, repeat it, or report that something else is well.
_FRAMING = re.compile(
    "|".join(
        (
            r"\b\w*(?:Available|Degraded|Progressing|Failing):",
            r"The master (?:nodes not ready:|(?= *$))",
            r"Some ingresscontrollers are degraded:|IngressControllerUnavailable:|DegradedConditions:",
            r"One or more (?:other )?status conditions indicate (?:unavailable|a degraded state):",
            r"Deployment(?:Replicas(?:Min|All))?Available=False \((?:[^()]|\([^()]*\))*\)",
            rf'DNS "{_LABEL}" reports \w+=\w+:',
            r"(?:Failed to resync \S+ because|Unable to apply \S+|Cluster not available for (?:\[.*?\]|\S+)):",
            r"(?:failed to apply machine config \w+ manifests: )?"
            r"(?:timed out waiting for the condition|error) during +waitFor(?:Daemonset|Deployment)Rollout:",
            r"(?<=\[)(?:timed out waiting for the condition|context deadline exceeded),",
            r"Failed to rollout the stack\. Error:|\bUpdating\w+:",
            r"\b(?:running task|reconciling|updating) [\w -]{1,80} failed:",
            r"Rollout of the monitoring stack failed and is degraded\. Please investigate the degraded status error",
            r"The daemon set node-ca has available replicas|Pruner CronJob has been created",
        )
    )
)


def read(message: str) -> Statement:
    claims: list[Claim] = []
    unread = not message.strip() or len(message) > LONGEST_MESSAGE
    for line in message[:LONGEST_MESSAGE].splitlines():
        rest = line.strip()
        for about, pattern in _PATTERNS:
            claims += [claim for found in pattern.finditer(rest) for claim in _claims(about, found)]
            rest = pattern.sub(" ", rest)
        unread |= any(character.isalnum() for character in _FRAMING.sub(" ", rest))
    return Statement(tuple(dict.fromkeys(claims)), unread)


def _claims(about: About, found: re.Match[str]) -> list[Claim]:
    parts = found.groupdict("")
    names = f"{parts['version']}.{parts['group']}" if "group" in parts else parts.get("name", "")
    return [Claim(about, name.replace(" ", "-"), parts.get("namespace", "")) for name in names.split(",")]
