"""Blockers that make the namespace controller's own calls fail."""

import re
from collections.abc import Iterator

from bot.playbook import API_SERVICE, Namespace, Unknown, View, listing, shorten
from playbooks.common import backends_calls as calls
from playbooks.namespaces.blocker import Blocker

_DENIAL = re.compile(r"""(admission webhook "[^"]+"|ValidatingAdmissionPolicy '[^']+')[^,]*? denied""")
_ONLY_STILL_THERE = re.compile(r"[^:]*: (?:unexpected items still remain [^,]*, Resource=[\w-]+(?:, )?)+")
_WOULD_ORPHAN = "Finalizing now would leave whatever could not be deleted behind in storage."
_LONGEST_QUOTE = 600


def blockers(view: View, namespace: Namespace) -> Iterator[Blocker]:
    if message := calls.discovery_failure(namespace):
        yield _undiscovered(view, namespace, message)
    elif not namespace.status.conditions and "kubernetes" in namespace.spec.finalizers:
        yield from _presumed_undiscovered(view)
    parsing = namespace.status.condition("NamespaceDeletionGroupVersionParsingFailure")
    if parsing.true:
        yield Blocker(
            "a malformed API",
            "An API reports a group and version that cannot be parsed.",
            "Find the aggregated API whose discovery document is malformed, and mend its server.",
            _WOULD_ORPHAN,
            (f"{parsing.type}: {shorten(parsing.message, _LONGEST_QUOTE)}",),
        )
    message = calls.deletion_failure(namespace)
    if message and not _ONLY_STILL_THERE.fullmatch(message):
        yield _undeletable(view, namespace, message)


def _undiscovered(view: View, namespace: Namespace, message: str) -> Blocker:
    names = calls.undiscovered_apis(namespace) or [
        a.name for a in calls.aggregated_apis(view) if calls.unavailable(a)
    ]
    apis = listing(map(calls.group_version, names)) or "an API"
    mended = bool(names) and all(_mended(view, name) for name in names)
    return Blocker(
        f"discovery of {apis}",
        f"The namespace controller cannot discover {apis}, so it cannot tell that the namespace is empty.",
        "The API no longer fails. If the namespace stays, check kube-controller-manager, which should try again."
        if mended
        else f"Mend APIService {listing(names) or 'that is not available'}, and the namespace goes by itself. "
        "Delete it only if its product was uninstalled.",
        _WOULD_ORPHAN,
        (f"NamespaceDeletionDiscoveryFailure: {shorten(message, _LONGEST_QUOTE)}",),
        blames=tuple(API_SERVICE.ref(name) for name in names),
        shared=tuple(names),
    )


def _mended(view: View, name: str) -> bool:
    api = view.get(API_SERVICE, name)
    if api is None:
        return view.proves_absence(API_SERVICE)
    if calls.unavailable(api):
        return False
    answer = view.probe(api)
    return not isinstance(answer, Unknown) and answer.ok


def _presumed_undiscovered(view: View) -> Iterator[Blocker]:
    """Before Kubernetes 1.16 a namespace has no conditions, but any unavailable API stops its deletion."""
    if apis := [api for api in calls.aggregated_apis(view) if calls.unavailable(api)]:
        names = listing(api.name for api in apis)
        yield Blocker(
            f"discovery of {listing(calls.group_version(api.name) for api in apis)}",
            f"No namespace can finish deleting while APIService {names} is unavailable.",
            "Mend the APIService, and the namespace goes by itself. Delete it only if its product was uninstalled.",
            _WOULD_ORPHAN,
            (f"APIService {names} has Available=False", "The namespace has no conditions to say more"),
            blames=tuple(api.ref for api in apis),
        )


def _undeletable(view: View, namespace: Namespace, message: str) -> Blocker:
    apis = calls.apis_failing_deletion(view, namespace)
    blames = [api.ref for api in apis]
    clearable = False
    if hooks := calls.failed_webhooks(message):
        headline = f"webhook {listing(hooks, 2)}"
        what = f"Its content cannot be deleted, because calls to {headline} fail."
        advice = "Bring the webhook's backend back. Remove the webhook only if its product was uninstalled."
        blames = [*(owner.ref for hook in hooks for owner in calls.webhook_owners(view, hook)), *blames]
    elif denial := _DENIAL.search(message):
        headline = "a denied deletion"
        what = f"The deletion of its content is denied by {denial[1]}, which is working."
        advice = (
            "The policy may protect something that must stay. If not, meet the condition that the denial "
            "names, or ask the policy's owner for an exception."
        )
    elif apis or calls.cannot_encode(message):
        headline = f"API {listing(sorted({api.spec.group for api in apis}))}" if apis else "an aggregated API"
        fault = "cannot encode its lists as protobuf" if calls.cannot_encode(message) else "fails its calls"
        what = f"The namespace controller cannot delete its content, because {headline} {fault}."
        advice = "Mend the API's server. The namespace then goes by itself."
        # Other errors would meet the bot too, unless its own live listing shows that they do not.
        clearable = calls.cannot_encode(message) or (view.can_check_now and "unable to handle" not in message)
    else:
        headline = "content that cannot be deleted"
        what = "The namespace controller fails to delete some of its content."
        advice = "Try to list and delete what is left. kube-controller-manager's log names the failing type."
    return Blocker(
        headline,
        what,
        advice,
        _WOULD_ORPHAN,
        (f"NamespaceDeletionContentFailure: {shorten(message, _LONGEST_QUOTE)}",),
        blames=tuple(blames),
        shared=(message,),
        clearable=clearable,
    )
