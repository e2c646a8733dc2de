"""What has happened, as data. It says nothing of how or where people are told.

Events wait in the database as JSON: keep their tags, and give a new field a default.
"""

from bot.model.events.base import BOT, AuditRecord, BotEvent
from bot.model.events.fixes import (
    Approved,
    FirstApproval,
    OfferAdvanced,
    OfferEvent,
    OffersChanged,
    PlanIneffective,
    RequestClosed,
    Requested,
    StepFinished,
)
from bot.model.events.handling import (
    DigestDue,
    Disputed,
    Handled,
    Owned,
    Paused,
    Released,
    Resumed,
    Silenced,
    SilenceEvent,
    SnoozeEnded,
    Unattended,
    Unsilenced,
)
from bot.model.events.incidents import (
    Abandoned,
    Changed,
    Detected,
    Diagnosed,
    Diagnosis,
    Effect,
    Merged,
    News,
    Resolved,
    Updated,
)

__all__ = [
    "BOT",
    "Abandoned",
    "AnyEvent",
    "Approved",
    "AuditRecord",
    "BotEvent",
    "Changed",
    "Detected",
    "Diagnosed",
    "Diagnosis",
    "DigestDue",
    "Disputed",
    "Effect",
    "FirstApproval",
    "Handled",
    "Merged",
    "News",
    "OfferAdvanced",
    "OfferEvent",
    "OffersChanged",
    "Owned",
    "Paused",
    "PlanIneffective",
    "Released",
    "RequestClosed",
    "Requested",
    "Resolved",
    "Resumed",
    "SilenceEvent",
    "Silenced",
    "SnoozeEnded",
    "StepFinished",
    "Unattended",
    "Unsilenced",
    "Updated",
]

AnyEvent = (
    Detected
    | Changed
    | Updated
    | Resolved
    | Merged
    | Abandoned
    | Handled
    | Owned
    | Released
    | Disputed
    | Paused
    | Resumed
    | SnoozeEnded
    | Unattended
    | Silenced
    | Unsilenced
    | OffersChanged
    | FirstApproval
    | Requested
    | RequestClosed
    | Approved
    | StepFinished
    | PlanIneffective
    | OfferAdvanced
    | DigestDue
)
