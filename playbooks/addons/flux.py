"""Flux: sources that cannot be fetched, and Kustomizations and HelmReleases that fail or wait for another."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import Code, Finding, Link, Need, Playbook, Ref, Trigger, View, earliest
from playbooks.addons.controllers import FLUX_HELM, FLUX_KUSTOMIZE, FLUX_SOURCES, controller_down
from playbooks.addons.flux_deployed import awaited
from playbooks.addons.flux_objects import FLUX_KINDS, HELM_RELEASE, SOURCES, FluxObject
from playbooks.addons.objects import ObservedCondition
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, advice_for, finding, unattended
from playbooks.addons.suspects import same_error
from playbooks.addons.warnings import quoted, recent_warnings
from playbooks.common.quoting import quote

SOURCE_FAILING = Code(
    "flux-source-failing",
    about="Flux cannot fetch a repository, bucket or chart.",
    evidence="The source's conditions and warnings.",
    hold=timedelta(minutes=10),
    depth=54,
)
RECONCILIATION_FAILING = Code(
    "flux-reconciliation-failing",
    about="A Kustomization or HelmRelease fails, or waits for one that does.",
    evidence="Its conditions and warnings, and its chain of dependencies.",
    hold=timedelta(minutes=10),
    depth=80,
)

_LONGEST_WAIT = timedelta(hours=1)  # for a dependency that is not failing itself
_ABOUT_THE_SOURCE = re.compile(r"(?i)artifact|source|HelmChart|Repository|chart pull|could not load chart")
_ADVICE = {
    r"another operation": "Helm's record is stuck in a pending state. Check with `helm history` that nothing is at "
    "work on it, then roll back to the last deployed revision. Do not uninstall the release.",
    r"authenticat|unauthori[sz]ed|\b40[13]\b|ssh: |knownhosts": "Check the credentials in its secretRef, and the URL.",
    r"no .{0,40}chart .{0,40}(?:found|version)|remote ref|path not found": "Compare the version, branch or path "
    "with what the source holds.",
    r"immutable": "A field that cannot be changed differs in Git. Put it back there, or plan a replacement: forcing "
    "deletes the object first.",
    r"dependency": "Look at what it depends on.",
    r"health check|timeout waiting|timed out waiting": "Look at the objects that it waits for.",
}


def _select(obj: FluxObject) -> Ref | None:
    return None if obj.ready.true or obj.spec.suspend or obj.spec.type == "oci" else obj.ref


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    obj = view.resolve(ref)
    if not isinstance(obj, FluxObject) or obj.deleting or not _select(obj):
        return
    source = ref.group == SOURCES
    controller = FLUX_SOURCES if source else FLUX_HELM if ref.kind_id == HELM_RELEASE.id else FLUX_KUSTOMIZE
    trouble = _trouble(view, obj) if obj.status.conditions else unattended(view, obj, controller)
    if trouble:
        yield finding(view, SOURCE_FAILING if source else RECONCILIATION_FAILING, obj, trouble, controller)


def _trouble(view: View, obj: FluxObject) -> Trouble | None:
    failure, warnings = obj.failure, recent_warnings(view, obj)
    if failure is None and not obj.ready.false and sum(each.times for each in warnings) > 1:
        # Caught in mid-retry, when the status keeps no sign of the last failure.
        last = warnings[0]
        failure = ObservedCondition("Ready", obj.ready.status, last.reason, last.message, last.first_seen)
        if view.older_than(last.last_seen, timedelta(minutes=10)):
            return None
    if failure is None or obj.outdates(failure):
        return None
    if failure.reason == "DependencyNotReady":
        return _waiting(view, obj, failure)
    others = [each for each in obj.status.conditions if each.false and each.message != failure.message]
    vague = re.search(r"retries exhausted|after \d+ attempt|^Helm (?:rollback|uninstall)", failure.message)
    message = failure.message
    if failure.type == "Reconciling" or vague:
        message = others[0].message if others else warnings[0].message if warnings else message
    # Each retry resets the condition's time, so the first of the same warnings dates the trouble.
    repeated = (each.first_seen for each in warnings if each.message[:20] == message[:20])
    of_source = bool(_ABOUT_THE_SOURCE.search(f"{failure.reason} {message}".replace("resource", "")))
    server = controller_down(view, FLUX_SOURCES) if of_source else None
    return Trouble(
        state="cannot be fetched" if obj.ref.group == SOURCES else "fails",
        message=message,
        consequence="Changes are not deployed until it is mended.",
        since=earliest((failure.last_transition_time, *repeated)),
        evidence=(
            *map(quote, (failure, *others[:2])),
            *quoted((e for e in warnings if e.message != message), 1),
        ),
        advice=advice_for(message, _ADVICE, "Correct what the message names, in Git."),
        blames=(
            *(obj.sources if of_source else ()),
            *([server.workload.ref] if server else []),
            *awaited(view, obj, message),
        ),
        shares=_shared(obj, message, of_source),
    )


def _shared(obj: FluxObject, message: str, of_source: bool) -> list[Link]:
    if (
        of_source
        and obj.sources
        and re.search(r"(?i)not found|not ready", message)
        and "chart" not in message
    ):
        return [Link(Need("flux-source", obj.sources[-1].slashed), f"It waits for {obj.sources[-1]} too.")]
    return [same_error("Flux", message, obj)] if re.search(r"://|webhook|dial tcp", message) else []


def _waiting(view: View, obj: FluxObject, failure: ObservedCondition) -> Trouble:
    end, state, at_fault = _end_of_chain(view, obj, (obj.ref,))
    return Trouble(
        state="is held up",
        message=failure.message,
        since=failure.last_transition_time,
        hold=None if at_fault else _LONGEST_WAIT,
        evidence=(quote(failure), *([f"{end} {state}"] if state else [])),
        advice=f"Look at {end}, which {state}." if state else "Look at what it depends on.",
        waits=True,
        blames=obj.dependencies,
        shares=[Link(Need("flux-dependency", end.slashed), f"It waits for {end} too.")] if state else (),
    )


def _end_of_chain(view: View, obj: FluxObject, path: tuple[Ref, ...]) -> tuple[Ref, str, bool]:
    """What the chain of dependencies waits for, its state, and whether that is a fault."""
    for ref in obj.dependencies:
        other = view.resolve(ref)
        if ref in path:
            return min(path[path.index(ref) :]), "is in a circle of dependencies", True
        if not isinstance(other, FluxObject):
            if ref.name in obj.ready.message and "not found" in obj.ready.message:
                return ref, "does not exist", True
        elif other.spec.suspend and not other.ready.true:
            return ref, "is suspended", False
        elif other.ready.reason == "DependencyNotReady" and len(path) < 20:
            return _end_of_chain(view, other, (*path, ref))
        elif not other.ready.true:
            return (ref, "is failing", True) if other.failure else (ref, "is still being reconciled", False)
    return obj.ref, "", False


PLAYBOOK = Playbook(
    "flux",
    (SOURCE_FAILING, RECONCILIATION_FAILING),
    tuple(Trigger(kind, _select) for kind in FLUX_KINDS),
    _diagnose,
    reads=REPORTING_KINDS,
)
