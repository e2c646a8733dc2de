"""An incident with an offer, made of one piece of text throughout."""

from bot.model.findings import Excerpt, Finding, Origin
from bot.model.incidents import CauseTree, Symptom
from bot.model.kinds import DEPLOYMENT
from bot.model.offers import Offer, Proposal
from bot.model.plans import Change, Plan, Step
from bot.slack.linked_history import LinkedHistory
from bot.store import incidents
from tests.support.objects import NOW


def history_of(text, *, effects=0, steps=1, state="offered", changes=None):
    def symptom(name, role="effect"):
        ref = DEPLOYMENT.ref(name, text[:60] or "shop")
        words = dict.fromkeys(("title", "summary", "advice", "no_fix"), text)
        logs = (Excerpt("kube-system", text, (text,) * 3),)
        finding = Finding(
            code="broken",
            subject=ref,
            severity="critical",
            evidence=(text,) * 6,
            excerpts=logs,
            commands=(text,),
            changes=(changes or {}).get(role, ()),
            **words,
        )
        return Symptom(finding, Origin("any", ref), NOW, served=True)

    tree = CauseTree(
        symptom(text[:250], "root"), tuple(CauseTree(symptom(f"{text[:200]}{n}")) for n in range(effects))
    )
    ref = tree.root.subject
    step = Step(
        "patch", DEPLOYMENT.resource, DEPLOYMENT.ref("web", "shop"), "1", (Change("/spec/x", None, text),)
    )
    plan = Plan("fix", text, ref, (step,) * steps, "high", (text,), text)
    ran = (
        {
            "approved_at": NOW,
            "approvers": ("system:admin",),
            "results": ("ineffective" if state == "ineffective" else "ran",),
        }
        if state not in ("offered", "advice")
        else {}
    )
    proposals = (Proposal(plan, "broken", ref, tree.symptom.origin),)
    offer = Offer(
        id="1",
        incident="abc",
        cluster="prod",
        fix="fix",
        state=state,
        proposals=proposals,
        created_at=NOW,
        remark=text,
        **ran,
    )
    row = dict.fromkeys(incidents.Incident.__struct_fields__) | incidents.columns_for(tree)
    incident = incidents.Incident(**row | {"id": "abc", "cluster": "prod", "state": "open", "opened_at": NOW})
    return LinkedHistory(incident, [offer], NOW)
