"""A fix approved in a terminal: the same offer, claim, re-check, executor and audit as a click."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass

from bot.cluster.live.client import ApiError, Client, advice_for
from bot.cluster.live.credentials import Source
from bot.diagnosis.monitor import Monitor
from bot.errors import UserError
from bot.incidents.history import History
from bot.model.diffs import plan_lines
from bot.model.offers import ACTIVE, Offer
from bot.remediation import lifecycle
from bot.remediation.policy import KubernetesUser, may_approve
from bot.remediation.runner import CLI, Runner
from bot.service.assembly import monitors_for
from bot.settings.schema import Settings
from bot.store import incidents, offers
from bot.store.database import Database, Unavailable
from bot.store.leadership import HOLDER

_RUNNER = f"{CLI}/{HOLDER}"
_AUTHENTICATION = "/apis/authentication.k8s.io/v1"
_OUTCOMES = {
    "fixed": "Fixed.",
    "pull-open": "The pull request is open; the service follows it on the card.",
    "holding": "Holding so far; the service takes over the watch.",
    "cause-remains": "Only the effects are cleared.",
    "undone": "Undone.",
    "ineffective": "It did not help.",
    "refused": "Nothing ran.",
}


@dataclass(frozen=True)
class Request:
    incident: str
    fix: str | None  # with `:pull-request` after it, where the patch is on offer too
    undo: bool
    caller: Source | None  # default: whoever the settings' kubeconfig is
    say: Callable[[str], None]
    confirm: Callable[[str], bool]


async def fix_from_terminal(database: Database, settings: Settings, request: Request) -> bool:
    offer = await _chosen_offer(database, request)
    if offer is None:
        return False
    monitor = monitors_for(settings, database.clock).get(offer.cluster)
    if monitor is None:
        raise UserError(f"The incident is in cluster {offer.cluster}, which these settings do not name.")
    async with aclosing(monitor.client):
        user = await _identity(monitor.client, request.caller)
        runner = Runner(database, settings, {monitor.name: monitor}, _RUNNER)
        if not may_approve(settings, offer, user):
            # Nothing to confirm: the claim turns them down, and records it.
            request.say((await runner.approve(offer.id, user)).reply)
            return False
        notes = dict.fromkeys(note for plan in offer.plans for note in (*plan.notes, *plan.losses))
        undoable = "can be undone" if offer.undoable else "can be undone but for its evictions"
        if offer.undoes or not offer.has_undo:
            undoable = "cannot be undone"
        elif offer.in_git:
            undoable = "Undo closes it until it is merged"
        request.say(
            "\n".join([f"{offer.title} ({offer.risk} risk, {undoable})", *plan_lines(offer.plans), *notes])
        )
        if not request.confirm(f"Run this on {offer.cluster} as {user.id}?"):
            request.say("Nothing ran.")
            return False
        return await _run(database, runner, monitor, offer, user, request.say)


async def _chosen_offer(database: Database, request: Request) -> Offer | None:
    async with database.read() as tx:
        incident = await incidents.surviving(tx, request.incident)
        if incident is None:
            known = "".join(
                f"\n  {i.id}  {i.cluster}  {i.title}" for i in (await incidents.open_headlines(tx))[:20]
            )
            raise UserError(f"There is no incident {request.incident}. Open now:{known or ' none'}")
        history = History(incident, await offers.of_family(tx, incident.id), tx.now)
    candidates = history.undos if request.undo else history.standing
    candidates = [offer for offer in candidates if request.fix in (None, offer.fix, offer.choice)]
    if history.writing and not (request.undo and history.undos):
        request.say("A fix is already at work on this incident.")
    elif candidates and candidates[0].state == "offered":
        return candidates[0]
    else:
        why = (
            candidates[0].remark if candidates else "" if request.undo else history.incident.tree.root.no_fix
        )
        request.say(
            f"There is nothing to {'undo' if request.undo else 'run'} for this incident. {why}".strip()
        )
    return None


async def _identity(cluster: Client, caller: Source | None) -> KubernetesUser:
    """Whoever logged in: the audit log must not name somebody whom they only impersonate."""
    path = f"{_AUTHENTICATION}/selfsubjectreviews"
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    try:
        # Asked first, since RBAC answers 403 for a resource that does not exist.
        served = (await cluster.get(_AUTHENTICATION))["resources"]
        if not any(resource["name"] == "selfsubjectreviews" for resource in served):
            raise UserError(
                "The cluster cannot say who you are: `svcat-bot fix` needs Kubernetes 1.28 (OpenShift 4.15) "
                "or newer. Approve in Slack, or make the change that `svcat-bot diagnose` shows."
            )
        if caller is None:
            answer = await cluster.send("POST", path, review, impersonate=False)
        else:
            caller.context_name()
            async with aclosing(Client(caller)) as own:
                answer = await own.send("POST", path, review, impersonate=False)
                # Any other cluster could be made to vouch for any name.
                mine, theirs = [
                    (await each.get("/api/v1/namespaces/kube-system"))["metadata"]["uid"]
                    for each in (own, cluster)
                ]
            if mine != theirs:
                raise UserError(
                    "--kubeconfig reaches another cluster than the incident's. Choose its context with --context."
                )
    except ApiError as error:
        raise UserError(f"The cluster cannot say who you are: {error}. {advice_for(error)}") from error
    info = answer["status"]["userInfo"]
    return KubernetesUser(info["username"], frozenset(info.get("groups", ())))


async def _run(
    database: Database,
    runner: Runner,
    monitor: Monitor,
    offer: Offer,
    user: KubernetesUser,
    say: Callable[[str], None],
) -> bool:
    claimed = await runner.approve(offer.id, user)
    if claimed.offer is None:
        say(claimed.reply)
        return False
    run = runner.tasks[offer.id]
    say("Running, then checking that it worked. If you stop this, the service takes over.")
    helpers = [asyncio.create_task(monitor.run()), asyncio.create_task(_stay_alive(database, offer))]
    try:
        ended = await run
    finally:
        for task in helpers:
            task.cancel()
        await asyncio.gather(*helpers, return_exceptions=True)
    if ended is None:
        say("The run broke off, or another took over. The service follows it up on the card.")
        return False
    say(f"{_OUTCOMES.get(ended.state, ended.state.capitalize() + '.')} {ended.remark}".strip())
    if ended.pull:
        say(ended.pull.url)
    return ended.state in ("pull-open", "fixed", "holding", "cause-remains", "undone")


async def _stay_alive(database: Database, offer: Offer) -> None:
    while True:
        await database.clock.sleep(lifecycle.RUNNER_HEARTBEAT.total_seconds() / 4)
        with suppress(Unavailable):
            async with database.write() as tx:
                stored = await offers.get(tx, offer.id)
                if stored and stored.state in ACTIVE and stored.runner == _RUNNER:
                    await lifecycle.assign(tx, stored, _RUNNER)
