"""From one plan's observations over time to its verdict. Pure: time and observations are passed in."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.diagnosis.interface import Fix
from bot.model.offers import Progress, Result
from bot.model.plans import Plan
from bot.model.tuning import Tuning
from bot.model.words import span
from bot.remediation.template_patches import patched_templates

LONGEST_CHECK = timedelta(days=1)
_LONGEST_RELAPSE = timedelta(hours=1)
# A shortened hold still leaves a restarted pod, or the namespace controller, the time to react.
_LEAST_PATIENCE = timedelta(seconds=20)
_ROLLOUT_STEP = timedelta(minutes=10)
# A leak that starts near the old limit takes many times as long to reach the new one.
_LEAK_FACTOR = 5
_LEAK_WATCH = (timedelta(hours=1), timedelta(hours=12))
_RESTARTS_TO_ALERT = 3


class Observation(Struct, frozen=True):
    state: Literal[
        "calm",  # what failed works now
        "failing",  # the symptom is there, or the rollout is stuck on it
        "other-fault",  # something else is wrong, which the fix may have brought
        "unknown",  # nothing shows either way
        "relapsed",  # proof that the fix did not help
        "void",  # what the fix wrote is no longer there to judge
    ]
    detail: str = ""
    updated: int = 0  # pods on the new template; while that grows, so does the patience
    since: datetime | None = None  # if calm: not for longer than this, by the cluster's own timestamps
    proven_at: datetime | None = None  # if calm: not proof before this, for the reason in `detail`


class Times(Struct, frozen=True):
    patience: timedelta  # for the symptom to leave
    settle: timedelta  # of calm, before the card says anything
    watch: timedelta  # of calm, before it says "Fixed"
    doubt: str  # why the watch is the longer
    relapse: timedelta  # at most, for a first new restart to grow into the old finding

    @classmethod
    def of(cls, plan: Plan, fix: Fix, tuning: Tuning) -> "Times":
        templates = patched_templates(plan)
        patience = fix.patience + (_ROLLOUT_STEP if templates else timedelta(0))
        watch, doubt = max(plan.settle or fix.settle, fix.settle), "The fault used to take a while to show."
        if fix.on_request:
            doubt = "It may yet be set back."
        elif any(each.memory_of for each in templates):
            watch = max(watch, min(max(_LEAK_FACTOR * watch, _LEAK_WATCH[0]), _LEAK_WATCH[1]))
            doubt = "If this is a leak, more memory has only slowed it."
        overridden = tuning.overridden
        patience = max(overridden(patience), _LEAST_PATIENCE)
        return cls(patience, overridden(fix.settle), overridden(watch), doubt, overridden(_LONGEST_RELAPSE))


def begin(times: Times, now: datetime) -> Progress:
    return Progress(started=now, deadline=now + times.patience)


def advance(progress: Progress, seen: Observation, times: Times, now: datetime) -> Progress:
    if seen.state == "relapsed":
        back_by = now + min(_RESTARTS_TO_ALERT * (now - progress.started), times.relapse)
        return _ended(replace(progress, expected_back_by=back_by), "ineffective", seen.detail)
    if seen.state == "void":
        return _ended(progress, "unverified", seen.detail)
    progress = (
        _calm(progress, seen, times, now) if seen.state == "calm" else _troubled(progress, seen, times, now)
    )
    if is_open(progress) and now >= progress.started + LONGEST_CHECK:
        how = (
            "It is holding after a day, which is too short to be sure."
            if progress.calm_since
            else "Nothing settled it in a day."
        )
        return _ended(progress, "unverified", f"{how} {seen.detail or times.doubt}")
    return progress


def is_open(progress: Progress) -> bool:
    return progress.result in ("ran", "holding")


def _calm(progress: Progress, seen: Observation, times: Times, now: datetime) -> Progress:
    if not progress.worked:
        progress = replace(progress, worked=True, deadline=max(progress.deadline, now + times.patience))
    calm_since = progress.calm_since or now
    progress = replace(progress, calm_since=calm_since)
    since = max(calm_since, seen.since or calm_since)
    if now < since + times.settle:
        if progress.result == "ran" and now >= progress.deadline + times.settle:
            return _ended(
                progress, "unverified", f"It has not stayed calm for {span(times.settle)} at a time."
            )
        return progress
    watched_until = since + times.watch
    proven_at = max(watched_until, seen.proven_at or since)
    if now >= proven_at:
        return _ended(progress, "fixed", "")
    # Proof that is about to come is worth waiting for in silence.
    if progress.result == "ran" and (proven_at - now > times.settle or now >= progress.deadline):
        doubt = times.doubt if proven_at == watched_until else seen.detail
        watch = span(min(proven_at, progress.started + LONGEST_CHECK) - since)
        return replace(
            progress,
            result="holding",
            reason=f"{doubt} The bot keeps watching until it has held for {watch}.",
        )
    return progress


def _troubled(progress: Progress, seen: Observation, times: Times, now: datetime) -> Progress:
    holding = progress.result == "holding"
    if holding and seen.state == "failing":
        return _ended(progress, "ineffective", "The symptom has come back.")
    if seen.updated > progress.updated or (holding and progress.calm_since):
        updated = max(progress.updated, seen.updated)
        progress = replace(progress, updated=updated, deadline=max(progress.deadline, now + times.patience))
    progress = replace(progress, calm_since=None)
    if now < progress.deadline:
        return progress
    # After it has held, a fault of another kind is no longer laid at the fix's door.
    if seen.state == "failing" or (seen.state == "other-fault" and not holding):
        return _ended(progress, "ineffective", f"After {span(now - progress.started)}: {seen.detail}")
    return _ended(progress, "unverified", seen.detail)


def _ended(progress: Progress, result: Result, reason: str) -> Progress:
    return replace(progress, result=result, reason=reason)
