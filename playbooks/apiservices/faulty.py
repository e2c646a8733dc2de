"""An aggregated API that passes the API server's check and fails real calls."""

from dataclasses import replace
from datetime import datetime, timedelta

from bot.playbook import (
    EVENT,
    NAMESPACE,
    APIService,
    Code,
    Event,
    Finding,
    Index,
    ListAnswer,
    Namespace,
    Remedy,
    ServiceReference,
    Unknown,
    View,
    earliest,
    latest,
    listing,
    shorten,
)
from playbooks.apiservices import causes
from playbooks.apiservices.causes import ApiFault
from playbooks.apiservices.reporting import finding
from playbooks.apiservices.unavailable import NAMESPACES_BY_UNDISCOVERED_API
from playbooks.common import backends_calls as calls
from playbooks.common.backends import Backend, backend_of

CODE = Code(
    "apiservice-faulty",
    "An aggregated API counts as available, yet calls to it fail: a bad CA, server errors, or replies "
    "that the namespace controller cannot use.",
    "A GET of the API and of its lists, and the errors in the conditions of namespaces that are being deleted.",
    hold=timedelta(minutes=5),
    depth=45,
)
_RECENT = timedelta(minutes=5)
_REPEATED = 3


def _groups_not_reached(event: Event) -> set[str]:
    failed = (
        "unable to handle the request" in event.message or "error trying to reach service" in event.message
    )
    return calls.groups_named(event.message) if failed else set()


_FAILED_DELETIONS = Index(NAMESPACE, lambda namespace: [True] if calls.deletion_failure(namespace) else [])
_EVENTS_BY_GROUP = Index(EVENT, _groups_not_reached)


def check(view: View, api: APIService, reference: ServiceReference) -> Finding | None:
    answer = view.probe(api)
    lists = _lists(view, api) if not isinstance(answer, Unknown) and answer.ok else ListAnswer()
    undiscovered = list(view.lookup(NAMESPACES_BY_UNDISCOVERED_API, api.name))
    undeletable = [
        namespace
        for namespace in view.lookup(_FAILED_DELETIONS, True)
        if any(each.name == api.name for each in calls.apis_failing_deletion(view, namespace))
    ]
    blocked, status, since = undiscovered, None, None
    if not isinstance(answer, Unknown) and answer.status >= 500:
        source, message, status = f"A GET of the API answers {answer.status}", answer.message, answer.status
    elif undeletable:
        blocked, since = undeletable, _since(api, undeletable, "NamespaceDeletionContentFailure")
        source, message = f"Namespace {blocked[0].name}", calls.deletion_failure(blocked[0])
    elif lists.failing:
        source, message = f"A list of {lists.failing} answers {lists.status}", lists.message
    elif not isinstance(answer, Unknown):
        return None
    elif undiscovered:
        since = _since(api, undiscovered, "NamespaceDeletionDiscoveryFailure")
        source, message = f"Namespace {blocked[0].name}", calls.discovery_failure(blocked[0])
    elif events := _recent_failures(view, api):
        source = f"{events[0].involved_object.kind} {events[0].namespace}/{events[0].involved_object.name}"
        message, since = events[0].message, latest((events[0].first_seen, _available_since(api)))
    else:
        return None
    backend = backend_of(view, reference, api)
    if backend.state != "serving":
        backend = replace(backend, evidence=())  # the API server has just found endpoints
    return finding(
        view,
        api,
        backend,
        _cause(api, backend, message, status, lists),
        code=CODE.name,
        severity="critical" if blocked else "warning",
        since=since,
        evidence=[
            f"{source}: {shorten(message, 400)}".removesuffix(": "),
            "The APIService says Available=True",
            *([_only_by_effects(lists)] if undeletable and lists.forbidden else []),
        ],
        blocked=blocked,
    )


def _lists(view: View, api: APIService) -> ListAnswer:
    """Stuck namespaces can be cleared while the fault stays, so the bot tries the API for itself."""
    found = view.probe_lists(api) if view.can_check_now else ListAnswer()
    return ListAnswer() if isinstance(found, Unknown) else found


def _only_by_effects(lists: ListAnswer) -> str:
    return (
        f"The bot may not list {listing(lists.forbidden, 3)}, so it sees this only while a namespace is stuck"
    )


def _cause(
    api: APIService, backend: Backend, message: str, status: int | None, lists: ListAnswer
) -> ApiFault:
    if calls.cannot_encode(message) or (lists.status == 406 and not status):
        return ApiFault(
            "API that cannot encode protobuf",
            f"is available, but {api.spec.group} cannot encode its lists as protobuf, which the namespace "
            "controller asks for",
            "Upgrade the API's server to a release that encodes protobuf or declines it. Until then every "
            "deleted namespace hangs, and each can be cleared over JSON.",
            Remedy(no_fix="Only a fixed release of the API's server cures it."),
        )
    if status or calls.how_it_failed(message) == "certificate":
        return causes.of_failed_call(api, backend, message, status)
    if lists.failing:
        return ApiFault(
            "API that fails its lists",
            f"is available, but fails to list {lists.failing}",
            "Read the backend's logs, and check its storage. Until it is mended, every deleted namespace hangs.",
            Remedy(
                no_fix="It answers other calls, so the fault lies in its storage or its release, which no restart mends."
            ),
        )
    return ApiFault(
        "API that fails calls",
        "is available, but calls to it fail",
        "Call the API to see its error. Before Kubernetes 1.36 the availability check skips TLS verification, "
        "so a wrong caBundle or an expired certificate looks like this. Otherwise read the backend's logs.",
        Remedy(no_fix="The error does not say what to mend."),
        causes.trust_evidence(api),
    )


def _available_since(api: APIService) -> datetime | None:
    return api.status.condition("Available").last_transition_time


def _since(api: APIService, namespaces: list[Namespace], condition: str) -> datetime | None:
    """An API that has only just recovered is given time: its callers have yet to try again."""
    began = earliest(each.status.condition(condition).last_transition_time for each in namespaces)
    return latest((began, _available_since(api)))


def _recent_failures(view: View, api: APIService) -> list[Event]:
    recovered = _available_since(api)
    return [
        event
        for event in view.lookup(_EVENTS_BY_GROUP, api.spec.group)
        if event.times >= _REPEATED
        and view.within(event.last_seen, _RECENT)
        and not (recovered and event.last_seen and event.last_seen < recovered + timedelta(minutes=1))
    ]
