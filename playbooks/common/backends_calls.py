"""Reads, from the errors that callers record, which aggregated API or webhook failed them and how."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from bot.playbook import (
    API_SERVICE,
    CRD,
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    APIService,
    CustomResourceDefinition,
    Index,
    Kind,
    Namespace,
    Unknown,
    View,
    WebhookConfiguration,
)

WEBHOOK_KINDS: tuple[Kind[Any], ...] = (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, CRD)
"""What a playbook declares under `reads` to use `webhook_owners`."""

Failure = Literal["no-service", "down", "certificate", "refused", "network", "other"]

_ADMISSION = re.compile(r'failed calling (?:admission )?webhook \\*"([^"\\]+)')
_CONVERSION = re.compile(r"conversion webhook for ([a-z0-9.-]+)/\w+, Kind=([\w-]+)")
# Older API servers put the whole object in place of its type.
_OLD_CONVERSION = re.compile(r"conversion webhook for &\{map\[apiVersion:([a-z0-9.-]+)/\w+ .*?kind:(\w+)")
_GROUP_VERSION = re.compile(r"(?:APIs: |, )([a-z0-9][a-z0-9.-]*)/(v\d\w*): ")
_GO_TYPE = re.compile(r"\*(v\d\w*)\.(\w+?)(?:List)? does not implement")
_DOTTED_NAME = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_FAILURES: tuple[tuple[Failure, re.Pattern[str]], ...] = (
    ("no-service", re.compile(r'service \\*"[^"]+" not found')),
    ("down", re.compile(r"no endpoints available")),
    ("certificate", re.compile(r"x509|tls: |root certificates")),
    ("refused", re.compile(r"connection refused")),
    (
        "network",
        re.compile(r"(?i)timeout\b(?!=)|timed out|deadline|no route|unreachable|\bEOF\b|not allowed|dial "),
    ),
)
_ENCODING_ERRORS = ("protobuf", "media types are accepted", "content type that the client supports")
_CATALOG_KINDS = {"ServiceBinding", "ServiceBroker", "ServiceClass", "ServiceInstance", "ServicePlan"}

_CONFIGURATIONS: tuple[Index[WebhookConfiguration], ...] = tuple(
    Index(kind, lambda configuration: [hook.name for hook in configuration.webhooks])
    for kind in (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS)
)
_DEFINITIONS = Index(CRD, lambda definition: [conversion_name(definition)])
_AGGREGATED = Index(API_SERVICE, lambda api: [bool(api.spec.service) or unavailable(api)])


def how_it_failed(message: str) -> Failure:
    return next((failure for failure, pattern in _FAILURES if pattern.search(message)), "other")


def cannot_encode(message: str) -> bool:
    """The API fails a client that asks for protobuf, and would serve one that asks for JSON."""
    return any(words in message for words in _ENCODING_ERRORS)


def failed_webhooks(message: str) -> list[str]:
    """Admission webhooks by their names and conversion webhooks as `Kind.group`. A denial names none."""
    if "webhook" not in message:
        return []
    converted = _CONVERSION.findall(message) + _OLD_CONVERSION.findall(message)
    return sorted({*_ADMISSION.findall(message), *(f"{kind}.{group}" for group, kind in converted)})


def conversion_name(definition: CustomResourceDefinition) -> str:
    return f"{definition.spec.names.kind}.{definition.spec.group}"


def webhook_owners(view: View, name: str) -> list[WebhookConfiguration | CustomResourceDefinition]:
    """The objects that register a webhook which `failed_webhooks` names."""
    configurations = [each for index in _CONFIGURATIONS for each in view.lookup(index, name)]
    return [*configurations, *view.lookup(_DEFINITIONS, name)]


def aggregated_apis(view: View) -> Sequence[APIService]:
    return view.lookup(_AGGREGATED, True)


def unavailable(api: APIService) -> bool:
    return api.status.condition("Available").false


def group_version(api_name: str) -> str:
    version, _, group = api_name.partition(".")
    return f"{group}/{version}"


def discovery_failure(namespace: Namespace) -> str:
    condition = namespace.status.condition("NamespaceDeletionDiscoveryFailure")
    return (condition.message or condition.reason) if condition.true else ""


def deletion_failure(namespace: Namespace) -> str:
    condition = namespace.status.condition("NamespaceDeletionContentFailure")
    return (condition.message or condition.reason) if condition.true else ""


def undiscovered_apis(namespace: Namespace) -> list[str]:
    """The names of the APIServices that the namespace controller could not discover."""
    found = _GROUP_VERSION.findall(discovery_failure(namespace))
    return sorted({f"{version}.{group}" for group, version in found})


def groups_named(message: str) -> set[str]:
    """Every API group that the text may name, alone or after a resource as in `pods.metrics.k8s.io`."""
    return {group for name in _DOTTED_NAME.findall(message) for group in (name, name.partition(".")[2])}


def apis_failing_deletion(view: View, namespace: Namespace) -> list[APIService]:
    """The aggregated APIs that the namespace's deletion errors point at."""
    message = deletion_failure(namespace)
    if not message:
        return []
    apis = aggregated_apis(view)
    # A webhook's name often ends in an API group, and a held object is no fault of its API.
    by_group = not any(words in message for words in ("webhook", "denied", "unexpected items", "forbidden"))
    named = groups_named(message) if by_group else set()
    for version, kind in set(_GO_TYPE.findall(message)):
        named |= _groups_serving(view, [api for api in apis if api.spec.version == version], kind)
    found = [api for api in apis if api.spec.group in named]
    if not found and "unable to handle the request" in message:
        return [api for api in apis if unavailable(api)]
    return found


def _groups_serving(view: View, apis: Sequence[APIService], kind: str) -> set[str]:
    """An encoding error names a Go type, which has the version and the kind but not the group."""
    groups = {api.spec.group for api in apis if not api.spec.group.endswith("metrics.k8s.io")}
    discovery = view.discovery()
    if not isinstance(discovery, Unknown):
        if serving := {group for group in groups if discovery.find(group, kind)}:
            return serving
        groups -= discovery.groups.keys()
    if kind in _CATALOG_KINDS:
        return groups & {"servicecatalog.k8s.io"}
    return groups if len(groups) == 1 else set()
