"""What an error message names as having let its controller down."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from bot.playbook import (
    API_SERVICE,
    MUTATING_WEBHOOKS,
    NAME_RESOLUTION,
    SERVICE,
    VALIDATING_WEBHOOKS,
    WORKLOAD_KINDS,
    Index,
    Kind,
    Link,
    Need,
    Object,
    Ref,
    View,
    WebhookConfiguration,
    working,
)
from playbooks.common.call_errors import Trouble, call_error
from playbooks.common.services import is_ip
from playbooks.common.workloads import blame_for, pods_matching

SUSPECT_KINDS: tuple[Kind[Any], ...] = (*WORKLOAD_KINDS, SERVICE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS)

_WEBHOOK = re.compile(r'failed calling (?:admission )?webhook \\*"([^"\\]+)')
_SERVICE = re.compile(r"(?<![a-z0-9-])([a-z0-9-]{1,63})\.([a-z0-9-]{1,63})(?:\.svc\b|:\d+)")
_UNREACHABLE = re.compile(
    r"(?i)refused|timeout|timed out|deadline|no route|no endpoints|unavailable|\b50[23]\b|EOF"
)
_CALLED = re.compile(r'\b(?:Get|Head|Post|Put|Patch|Delete) \\*"https?://(?:[^\s/@]*@)?([\w.-]+)')
_UNSERVED_API = re.compile(
    r"(?<![\w.-])([a-z0-9.-]{1,253})/(v\d\w*): (?:the server is currently unable|stale Group)"
)
_RESOLVER_FAILS = re.compile(r"lookup \S+ on \S+:53: .{0,80}(?:i/o timeout|connection refused|no route)")
_NO_SECRET = re.compile(r"""(?i)\bsecrets? \\*["'](?:([a-z0-9-]+)/)?([a-z0-9.-]+)\\*["'] not found""")
# What differs between two reports of one error: ids, times, and the local end of a connection.
_VARYING = re.compile(
    r"\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b\d{4}-\d\d-\d\d[T ][\d:.]+Z?|[\d.]+:\d+->|\b[\d.]+m?s\b"
)


def _hook_names(configuration: WebhookConfiguration) -> list[str]:
    return [hook.name for hook in configuration.webhooks]


_BY_HOOK = (Index(MUTATING_WEBHOOKS, _hook_names), Index(VALIDATING_WEBHOOKS, _hook_names))


def lacks_in(view: View, message: str, namespace: str) -> Iterator[Link]:
    for name in _WEBHOOK.findall(message)[:3]:
        for configuration in (each for index in _BY_HOOK for each in view.lookup(index, name)):
            yield Link(working(configuration.ref), f"Its error is a failed call to webhook {name}.")
    for group, version in _UNSERVED_API.findall(message)[:3]:
        api = API_SERVICE.ref(f"{version}.{group}")
        yield Link(working(api), f"Its error says that {api} does not answer.")
    if _RESOLVER_FAILS.search(message):
        yield Link(NAME_RESOLUTION, "Its error says that the cluster's DNS does not answer.")
    for name, home in dict.fromkeys(_SERVICE.findall(message)[:3] if _UNREACHABLE.search(message) else ()):
        if service := view.get(SERVICE, name, home):
            behind = blame_for(view, pods_matching(view, home, service.spec.selector))
            for ref in (service.ref, *behind):
                yield Link(working(ref), f"Its error is a failed call to {service.ref}.")
    for home, name in _NO_SECRET.findall(message)[:3]:
        secret = Ref("Secret", home or namespace, name)
        yield Link(working(secret), f"Its error says that {secret} is missing.")


def same_address(message: str, obj: Object) -> tuple[Link, ...]:
    """Shared by the objects whose controllers get no connection to one host, whatever they asked it for."""
    error = call_error((message[:4000],))
    if not error or error.trouble not in (Trouble.TIMEOUT, Trouble.REFUSED, Trouble.NO_ROUTE):
        return ()
    # Only the last URL is the one that was called. Those before it may be what was asked for.
    hosts = (
        _CALLED.findall(message[:4000])[-1:]
        or [each.host for each in error.addresses if is_ip(each.host)][:1]
    )
    port = next((each.port for each in error.addresses if each.port), 0)
    keys = (f"{host.rstrip('.') if '.' in host else f'{host}.{obj.namespace}'}:{port}" for host in hosts)
    return tuple(
        Link(Need("same-address", _digest(key)), "It cannot reach the same address.") for key in keys
    )


def _digest(text: str) -> str:
    """A need is stored unmasked, and an error can hold a credential."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def same_error(scope: str, message: str, obj: Object, *own_words: str) -> Link:
    """Shared by the objects of one scope whose errors differ only in their own names."""
    text = _VARYING.sub("", message)
    for word in filter(None, (f"{obj.namespace}/{obj.name}", *own_words)):
        text = text.replace(word, "")
    text = re.sub(rf"""["']{re.escape(obj.name)}["']""", "", text)
    digest = _digest(" ".join(text.split()))
    return Link(Need("same-error", f"{scope}/{digest}"), "It fails with the same error.")
