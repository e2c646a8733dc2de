"""Whether a revision's pods fail only because something that they call is down, or turns them away."""

from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import Pod, Ref, View, listing
from playbooks.common.dependencies import (
    Dependency,
    blame_on,
    configured_addresses,
    dependencies_down,
    dependency_at,
    obstacle,
)
from playbooks.common.failed_calls import Address, FailedCalls, ends_in_own_fault, failed_calls
from playbooks.common.run_logs import current_run, ended_run
from playbooks.workloads.revision_faults import Spec, references
from playbooks.workloads.turned_away import turned_away

_DNS_PORT = 53
_LAST_LINES = 30
_OWN_ENDS = ("OOMKilled", "StartError", "ContainerCannotRun")


class OutsideFault(Struct, frozen=True):
    words: str  # to follow "The new pods"
    blames: tuple[Ref, ...] = ()


def failing_logs(view: View, pod: Pod) -> list[list[str]]:
    """One for each container that has run and may be failing for another's fault. An empty one could not be read."""
    logs = []
    for status in pod.statuses:
        state = status.state
        done = state.terminated is not None and state.terminated.exit_code == 0 and not status.restart_count
        ended = state.terminated or status.last_state.terminated
        if done or not (state.running or ended) or (status.ready and not status.restart_count):
            continue
        if ended and ended.reason in _OWN_ENDS:
            continue
        log = ended_run(view, pod, status) if ended else []
        lines = [line.text for line in log or current_run(view, pod, status)]
        logs.append([*lines, *(ended.message.splitlines() if ended else ())])
    return logs


def outside_fault(view: View, subject: Ref, log: Sequence[str], old: Spec, new: Spec) -> OutsideFault | None:
    """`old` and `new` are the two revisions' pod specs. None if the revision itself may be at fault."""
    calls = failed_calls(log, _LAST_LINES)
    before, after = configured_addresses(old), configured_addresses(new)
    down_before = dependencies_down(view, before, subject)
    down_now = dependencies_down(view, after, subject)
    replaced = bool(set(before) - set(after))
    moved_to = [each for each in down_now if replaced and each not in down_before]
    if down := dependencies_down(view, calls.addresses, subject):
        shared = [each for each in down if each not in moved_to]
        return _down("cannot reach", shared) if shared else None
    if words := turned_away(log, old, new):
        return OutsideFault(f"{words}, and no setting for that is seen to have changed")
    called = [each for each in calls.addresses if each.port != _DNS_PORT]
    if any(_is_new(each, before, after) for each in called):
        return None
    # Many programs do not say which call failed, or say nothing at all.
    kept = [each for each in down_now if each in down_before and (calls or each.workloads)]
    if kept and (calls or not ends_in_own_fault(log)):
        return _down("depend on", kept)
    if not calls or (
        not calls.surely_not_its_own and _may_be_its_own(view, subject, calls, called, old, new)
    ):
        return None
    return OutsideFault(
        "cannot reach something that they depend on, and no address for it is seen to have changed"
    )


def cut_off(view: View, pod: Pod, old: Spec, new: Spec) -> OutsideFault | None:
    """By DNS, its node's network or a policy. `old` and `new` are the two revisions' pod templates."""
    for log in failing_logs(view, pod):
        found = obstacle(view, pod, log)
        if not (found and found.culprits) or (
            not found.lookup and found.destination and found.destination.down
        ):
            continue
        if not found.block or _as_policies_see(old) == _as_policies_see(new):
            return OutsideFault(f"{found.words}, for a fault outside this revision")
    return None


def _as_policies_see(template: Spec) -> tuple[dict[str, str], list[Address]]:
    labels = template.get("metadata", {}).get("labels", {})
    return labels | {"pod-template-hash": ""}, configured_addresses(template["spec"])


def _down(verb: str, down: Sequence[Dependency]) -> OutsideFault:
    return OutsideFault(
        f"{verb} {listing([each.ref for each in down])}, which has no working pod", blame_on(down)
    )


def _is_new(called: Address, before: Sequence[Address], after: Sequence[Address]) -> bool:
    def names_host(addresses: Sequence[Address]) -> bool:
        return any(each.host == called.host for each in addresses)

    def names_port(addresses: Sequence[Address]) -> bool:
        return any(each.port == called.port != 0 for each in addresses)

    return any(names(after) and not names(before) for names in (names_host, names_port))


def _may_be_its_own(
    view: View, subject: Ref, calls: FailedCalls, called: Sequence[Address], old: Spec, new: Spec
) -> bool:
    if working := [found for each in called if (found := dependency_at(view, each.host, subject))]:
        return not any(each.just_up for each in working)  # so these pods call it in the wrong way
    before, after = configured_addresses(old), configured_addresses(new)
    if {each.host for each in called} & {each.host for each in before}:
        return False
    if not any(each.host[0].isalpha() for each in called) and set(before) - set(after):
        return True  # the log gives no name to compare, and an address was replaced
    # The address may come from a ConfigMap or a Secret, which the bot does not read.
    return calls.name_unknown and set(references(new)) != set(references(old))
