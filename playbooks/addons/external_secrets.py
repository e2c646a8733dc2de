"""External Secrets: stores that cannot reach their provider, and Secrets that are not synced."""

import re
from collections.abc import Iterator

from msgspec import field

from bot.playbook import Code, Finding, Link, Need, Playbook, Ref, Shape, Trigger, View, define
from playbooks.addons.controllers import EXTERNAL_SECRETS
from playbooks.addons.objects import AddOnObject, Reference
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, advice_for, finding, makes_secret, unattended
from playbooks.addons.suspects import same_error
from playbooks.addons.warnings import quoted, warnings_since
from playbooks.common.quoting import quote

STORE_FAILING = Code(
    "secret-store-failing",
    about="A SecretStore or ClusterSecretStore cannot use its provider.",
    evidence="Its Ready condition, and the provider's error from its warnings.",
    depth=54,
)
EXTERNAL_SECRET_FAILING = Code(
    "external-secret-failing",
    about="An ExternalSecret does not make or refresh its Secret.",
    evidence="Its Ready condition, and the provider's error from its warnings.",
    depth=55,
)

_GROUP = "external-secrets.io"
_ABOUT_THE_STORE = re.compile(
    r"(?i)SecretStore\S* .{0,120}not (?:ready|found)|could not get (?:Cluster)?SecretStore|unable to log in|sealed"
    r"|(?:could not|unable to) (?:get|create) (?:provider )?client|credential|ExpiredToken|dial tcp|x509"
)
_ADVICE = {
    r"sealed": "Vault is sealed. Whoever holds its keys must unseal it.",
    r"SecretStore\S* .{0,120}not found": "Compare spec.secretStoreRef, kind included, with the stores that exist.",
    r"denied|forbidden|authori[sz]ed|\b40[13]\b|log in|credential": "Check the identity that the store logs in with, "
    "and what the provider allows it.",
    r"does not exist|not ?found": "Compare what the message names with what exists, at the provider or in the cluster.",
    r"dial tcp|timeout|x509": "Check the provider's address and certificate, and the network path to it.",
}
_KEEP_IT = "Do not delete the ExternalSecret to retry: its Secret usually goes with it."


class _Target(Shape):
    name: str = ""


class _Spec(Shape):
    secret_store_ref: Reference = field(default_factory=Reference)
    target: _Target = field(default_factory=_Target)


class ExternalSecret(AddOnObject):
    spec: _Spec = field(default_factory=_Spec)


STORE = define(f"{_GROUP}/v1", "SecretStore", AddOnObject, add_on=True)
CLUSTER_STORE = define(f"{_GROUP}/v1", "ClusterSecretStore", AddOnObject, namespaced=False, add_on=True)
EXTERNAL_SECRET = define(f"{_GROUP}/v1", "ExternalSecret", ExternalSecret, add_on=True)


def _select(obj: AddOnObject) -> Ref | None:
    unseen = isinstance(obj, ExternalSecret) and not obj.status.conditions
    return obj.ref if obj.ready.false or unseen else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    obj = view.resolve(ref)
    if not isinstance(obj, AddOnObject) or obj.deleting or not _select(obj):
        return
    since = obj.ready.last_transition_time
    warnings = warnings_since(view, obj, since)
    # The condition is kept vague on purpose, and the provider's error is in the event.
    message = warnings[0].message if warnings else obj.ready.message
    evidence = (*quoted(warnings), quote(obj.ready))
    advice = advice_for(message, _ADVICE, "Start from the message, then read the operator's log.")
    if not isinstance(obj, ExternalSecret):
        failing = Trouble(
            state="is not ready",
            message=message,
            consequence="No Secret is made or refreshed from it.",
            since=since,
            evidence=evidence,
            advice=advice,
            shares=(same_error(_GROUP, message, obj),) if warnings else (),
        )
        yield finding(view, STORE_FAILING, obj, failing, EXTERNAL_SECRETS)
        return
    name, store = (
        obj.spec.target.name or obj.name,
        obj.spec.secret_store_ref.ref("SecretStore", ref.namespace, _GROUP),
    )
    trouble = unattended(view, obj, EXTERNAL_SECRETS, denies=makes_secret(obj, name))
    if obj.ready.false:
        of_the_store = Link(Need("secret-store", store.slashed), f"It cannot use {store} either.")
        trouble = Trouble(
            state="does not sync",
            message=message,
            consequence=f"Secret {name} is missing, or keeps its old values.",
            since=since,
            evidence=(*evidence, *([f"Its store is {store}"] if store.name else [])),
            advice=f"{advice} {_KEEP_IT}",
            blames=(store,),
            denies=makes_secret(obj, name),
            shares=(
                of_the_store if _ABOUT_THE_STORE.search(message) else same_error(store.slashed, message, obj),
            ),
        )
    if trouble:
        yield finding(view, EXTERNAL_SECRET_FAILING, obj, trouble, EXTERNAL_SECRETS)


PLAYBOOK = Playbook(
    "external-secrets",
    (STORE_FAILING, EXTERNAL_SECRET_FAILING),
    (Trigger(STORE, _select), Trigger(CLUSTER_STORE, _select), Trigger(EXTERNAL_SECRET, _select)),
    _diagnose,
    reads=REPORTING_KINDS,
)
