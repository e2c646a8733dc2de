"""The offers that people have asked for."""

from datetime import datetime

from sqlalchemy import delete, func, select

from bot.model.offers import ACTIVE, Offer
from bot.model.requests import PREFIX
from bot.store import offers, tables
from bot.store.database import Tx
from bot.store.incidents import Incident

_OFFER = tables.offers.c
_IS_ASKED = _OFFER.incident.startswith(PREFIX) & (_OFFER.undoes == "")


async def get(tx: Tx, id: str) -> Offer | None:
    return next(iter(await offers.find(tx, _OFFER.incident == id, _IS_ASKED)), None)


async def under_way(tx: Tx, cluster: str) -> list[Offer]:
    """Those that wait for approval, run, or are being checked."""
    return await offers.find(tx, _OFFER.state.in_(("offered", *ACTIVE)), _OFFER.cluster == cluster, _IS_ASKED)


async def waiting_since(tx: Tx, moment: datetime) -> list[Offer]:
    return await offers.find(tx, _OFFER.state == "offered", _OFFER.created_at <= moment, _IS_ASKED)


async def unapproved_after(tx: Tx, moment: datetime) -> list[Offer]:
    return await offers.find(tx, _OFFER.created_at > moment, _OFFER.approved_at.is_(None), _IS_ASKED)


async def last_during(tx: Tx, incident: Incident) -> Offer | None:
    """The last that wrote to one of the incident's subjects while its fault was there, and still stands."""
    tree = incident.tree
    gone = tree.symptom.gone_since or incident.ended_at or tx.now
    during = _OFFER.approved_at.between(max(incident.opened_at, tree.since), gone)
    runs = await offers.find(
        tx, during, _OFFER.cluster == incident.cluster, _OFFER.state != "undone", _IS_ASKED
    )
    subjects = {symptom.finding.subject for symptom in tree.symptoms}
    return next((run for run in reversed(runs) if run.targets & subjects and not run.wrote_nothing), None)


async def forget_ended(tx: Tx, before: datetime) -> None:
    """With their Undos and cards. The audit log is left whole."""
    last_news = func.max(func.coalesce(_OFFER.ended_at, _OFFER.approved_at, _OFFER.created_at))
    at_work = select(_OFFER.incident).where(_OFFER.state.in_(ACTIVE))
    asked = select(_OFFER.incident).where(_OFFER.incident.startswith(PREFIX), _OFFER.incident.not_in(at_work))
    old = list((await tx.execute(asked.group_by(_OFFER.incident).having(last_news < before))).scalars())
    their_offers = select(_OFFER.id).where(_OFFER.incident.in_(old))
    await tx.execute(delete(tables.steps).where(tables.steps.c.offer.in_(their_offers)))
    await tx.execute(delete(tables.outbox).where(tables.outbox.c.topic.in_(old)))
    await tx.execute(delete(tables.cards).where(tables.cards.c.topic.in_(old)))
    await tx.execute(delete(tables.offers).where(_OFFER.incident.in_(old)))
