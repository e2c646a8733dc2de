"""Reads an authorizer's refusal out of a log line, in the wording of any version."""

import re
from dataclasses import dataclass

ANONYMOUS = "system:anonymous"

_QUOTE = re.compile(r'\\*(?:"|\\u0022|(?:&|\\u0026)(?:#34|quot);)')
_NAME = r"[a-z0-9.-]{0,253}"
_USER = r'[Uu]ser "(?P<user>[\w:@./-]{1,300})"'
_CANNOT = rf'(?:"(?P<name>[\w:.-]{{1,253}})" is forbidden: )?{_USER} cannot (?P<verb>[a-z]{{1,20}}) '
_SCOPE = rf'(?:in (?:the namespace|project) "(?P<namespace>{_NAME})"|at the cluster scope|in the cluster)'
_TYPE = r"(?P<type>[a-z0-9./-]{1,300})"
_FORMATS = [
    re.compile(pattern)
    for pattern in (
        rf'{_CANNOT}resource "{_TYPE}" in API group "(?P<group>{_NAME})" {_SCOPE}',
        rf"{_CANNOT}(?:all )?{_TYPE} {_SCOPE}",
        rf'{_CANNOT}path "(?P<path>/[\w./-]{{0,200}})"',
        r"Forbidden \(user=(?P<user>[\w:@./-]{1,300}), verb=(?P<verb>[a-z]{1,20}), resource=(?P<type>[a-z]+), "
        r"subresource(?:\(s\))?=\[?(?P<subresource>[a-z]{0,30})",
    )
]
_BARE_WATCH = re.compile(rf"[Ff]ailed to watch.{{0,200}}unknown \(get {_TYPE}\)")
_ESCALATION = re.compile(
    rf"{_USER} \(groups=.{{0,500}}attempting to grant RBAC|attempt to grant extra privileges"
)
_UNNAMED_RIGHTS = {
    "cannot set blockOwnerDeletion": "set blockOwnerDeletion, which takes update on the owner's finalizers",
    "cannot set an ownerRef": "set an owner reference, which takes delete on the owned object",
}
_OTHER_AUTHORIZER = re.compile(r"GKE ?(?:Warden|Autopilot) authz|no relationship found between node")


@dataclass(frozen=True, order=True)
class Denial:
    user: str  # empty when the message names nobody
    group: str = ""
    resource: str = ""
    subresource: str = ""
    verb: str = ""
    namespace: str = ""
    name: str = ""
    path: str = ""
    scope_unknown: bool = False
    deed: str = ""  # in place of all the above, when the message does not name the missing right

    @property
    def rule_resource(self) -> str:
        return f"{self.resource}/{self.subresource}" if self.subresource else self.resource

    @property
    def what(self) -> str:
        return self.path or qualified(self.group, self.rule_resource)

    @property
    def where(self) -> str:
        if self.path or self.scope_unknown:
            return ""
        return f"in namespace {self.namespace}" if self.namespace else "at the cluster scope"

    def __str__(self) -> str:
        return self.deed or f"{self.verb} {self.what} {self.where}".strip()


def qualified(group: str, resource: str) -> str:
    plural, slash, subresource = resource.partition("/")
    return f"{plural}.{group}{slash}{subresource}" if group else resource


def denial_in(line: str) -> Denial | None:
    """Quota, admission and terminating namespaces also say "forbidden", but match none of these formats."""
    if not ("cannot " in line or "Forbidden (" in line or "unknown (get" in line or "to grant " in line):
        return None
    line = _QUOTE.sub('"', line)
    if _OTHER_AUTHORIZER.search(line):
        return None
    for pattern in _FORMATS:
        if found := pattern.search(line):
            return _denial({key: value or "" for key, value in found.groupdict().items()})
    if found := _BARE_WATCH.search(line):
        # The list succeeded, and the client drops the body of the watch's refusal.
        resource, _, group = found["type"].partition(".")
        return Denial("", group, resource, verb="watch", scope_unknown=True)
    if found := _ESCALATION.search(line):
        return Denial(found["user"] or "", deed="grant rights that it does not hold itself")
    return next((Denial("", deed=deed) for words, deed in _UNNAMED_RIGHTS.items() if words in line), None)


def _denial(parts: dict[str, str]) -> Denial:
    # Old versions write resource.group/subresource, and OpenShift 3 resource/subresource.group.
    head, _, tail = parts.pop("type", "").partition("/")
    resource, _, group = head.partition(".")
    subresource, _, late_group = tail.partition(".")
    return Denial(
        user=parts["user"],
        group=parts.get("group") or group or late_group,
        resource=resource,
        subresource=parts.get("subresource") or subresource,
        verb=parts["verb"],
        namespace=parts.get("namespace", ""),
        name=parts.get("name", ""),
        path=parts.get("path", ""),
    )
