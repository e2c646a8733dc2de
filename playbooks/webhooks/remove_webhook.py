"""Removes admission webhooks whose backend is gone, and keeps the configuration's others."""

from collections.abc import Sequence

from bot.playbook import (
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    Change,
    Fix,
    NoFix,
    Plan,
    Unknown,
    View,
    WebhookConfiguration,
    Write,
    delete,
    listing,
    patch,
)
from playbooks.common.backends_absence import OWED_ABSENCE
from playbooks.common.backends_installers import OWED_INSTALLER
from playbooks.webhooks.calls import Outage

FIX = Fix(
    "remove-webhook",
    "Removes an admission webhook when no workload is left that could serve it: the whole configuration, "
    "or only its dead entries. Undo puts it back.",
    tuple(
        write
        for kind in (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS)
        for write in (Write("delete", kind), Write("patch", kind, ("/webhooks",)))
    ),
    rests_on_absence=True,
    manager_would="put it back",
)


def offer(view: View, configuration: WebhookConfiguration, outages: Sequence[Outage]) -> Plan:
    """The first outage is the one that the finding is about."""
    if not outages[0].gone:
        backend = outages[0].backend
        why = backend.why_not_gone if backend else "It is called by URL, so nothing proves its backend gone."
        raise NoFix(f"{why} Removing the webhook would let through what it is there to check.")
    dead = [outage.name for outage in outages if outage.gone]
    if all(hook.name in dead for hook in configuration.webhooks):
        title, step = "Delete the leftover webhook configuration", delete(configuration)
    else:
        whole = view.whole(configuration)
        if isinstance(whole, Unknown):
            raise NoFix("The configuration cannot be read in full, so its other webhooks could not be kept.")
        kept = [hook for hook in whole["webhooks"] if hook.get("name") not in dead]
        title = f"Remove webhook {listing(dead, 2)} and keep the others"
        step = patch(configuration, Change("/webhooks", whole["webhooks"], kept))
    return Plan(
        FIX.id,
        title,
        configuration.ref,
        (step,),
        risk="high",
        notes=("Requests that it checked or changed will pass as they are.",),
        losses=(f"Switches off the checks and changes of webhook {listing(dead, 2)}.",),
        if_ineffective="Something registers the webhook again. The configuration's managedFields name the writer.",
        owed=(OWED_ABSENCE, OWED_INSTALLER),
    )
