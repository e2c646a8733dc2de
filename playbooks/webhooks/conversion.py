"""Conversion webhooks that the API server cannot call."""

from collections.abc import Iterator

from bot.playbook import CustomResourceDefinition, Finding, Remedy, View, listing
from playbooks.common.backends_calls import conversion_name
from playbooks.webhooks.calls import outage_of
from playbooks.webhooks.reporting import finding


def check(view: View, definition: CustomResourceDefinition) -> Iterator[Finding]:
    client = definition.spec.conversion.client
    outage = outage_of(view, definition, conversion_name(definition), client) if client else None
    if outage is None:
        return
    versions = [version.name for version in definition.spec.versions if version.served or version.storage]
    needed = bool(outage.reports) or len(versions) > 1
    effect = "Its objects cannot be read or deleted in another version than the stored one."
    yield finding(
        view,
        definition,
        [outage],
        severity="warning" if needed else "info",
        title=f"Cannot convert {definition.name}",
        summary=f"The conversion webhook of {definition.ref} {outage.what}. "
        + (effect if needed else "With one version in use, nothing needs it at present."),
        evidence=[f"Versions in use: {listing(versions)}"] if versions else [],
        advice="Bring back the product's webhook, at least until its objects are deleted or migrated to one version. "
        "Its controller would also clean up after every object that is being deleted, so check those first."
        if outage.gone
        else outage.advice,
        remedy=Remedy(
            no_fix="Turning conversion off can corrupt stored objects, and deleting the CRD deletes them all."
        ),
    )
