"""Looks at every aggregated API."""

from collections.abc import Iterator

from bot.playbook import (
    API_SERVICE,
    EVENT,
    APIService,
    Finding,
    Playbook,
    Ref,
    Trigger,
    View,
)
from playbooks.apiservices import correct_reference, delete_leftover, faulty, restart_backends, unavailable
from playbooks.common.backends import BACKEND_KINDS


def _aggregated(api: APIService) -> Ref | None:
    return api.ref if api.spec.service or api.status.condition("Available").false else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    api = view.get(API_SERVICE, ref.name)
    if api is None:
        return
    available = api.status.condition("Available")
    if available.false:
        yield unavailable.check(view, api)
    elif available.true and api.spec.service and (found := faulty.check(view, api, api.spec.service)):
        yield found


PLAYBOOK = Playbook(
    "apiservices",
    (unavailable.CODE, faulty.CODE),
    (Trigger(API_SERVICE, _aggregated),),
    _diagnose,
    reads=(EVENT, *BACKEND_KINDS),
    checks=("api-probe", "discovery"),
    fixes=(delete_leftover.FIX, restart_backends.FIX, correct_reference.FIX),
)
