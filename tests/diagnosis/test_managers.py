"""The guards judge every patch by who manages its target, whichever playbook made it."""

from datetime import timedelta

import msgspec
import pytest

from bot.cluster.state import ClusterState
from bot.diagnosis.engine import Engine
from bot.diagnosis.interface import Write
from bot.diagnosis.tracker import Tracker
from bot.model.kinds import DEPLOYMENT
from bot.model.plans import Change, patch
from bot.model.tuning import Tuning
from tests.support.objects import NOW, make, workload
from tests.support.proposing import ORIGIN, careless_library, propose

SLOWER = Change("/spec/minReadySeconds", None, 30)
WRITES = [Write("patch", DEPLOYMENT, (SLOWER.path,))]
HELM = {"app.kubernetes.io/managed-by": "Helm"}
FLUX = {"kustomize.toolkit.fluxcd.io/name": "apps"}


def judged(*others, notes=(), rests_on_absence=False, **meta):
    return propose(
        lambda view: [patch(view.get(DEPLOYMENT, "web", "shop"), SLOWER)],
        WRITES,
        workload("web", "shop", **meta),
        *others,
        notes=notes,
        rests_on_absence=rests_on_absence,
    )


def written_by(*managers, **entry):
    return {"managedFields": [{"manager": name, "operation": "Update", **entry} for name in managers]}


@pytest.mark.parametrize(
    ("meta", "owner"),
    [({"labels": FLUX}, "Flux (Kustomization apps)"), (written_by("shop-operator"), "shop-operator")],
)
def test_a_patch_that_would_be_reverted_is_refused_with_the_change_to_make(meta, owner):
    finding = judged(**meta)
    assert finding.plans == ()
    assert owner in finding.no_fix
    assert "spec.minReadySeconds: (none) → 30" in finding.no_fix


@pytest.mark.parametrize(("heals", "plans"), [(True, 0), (False, 1)])
def test_argo_cd_is_looked_up_for_a_playbook_that_does_not_read_it(heals, plans):
    policy = {"syncPolicy": {"automated": {"selfHeal": heals}}}
    application = make("argoproj.io/v1alpha1", "Application", "shop", "argocd", spec=policy)
    assert len(judged(application, labels={"argocd.argoproj.io/instance": "shop"}).plans) == plans


@pytest.mark.parametrize(
    ("meta", "name"),
    [
        ({"labels": HELM}, "Helm"),
        (written_by("kubectl-edit", "cloud-addons"), "cloud-addons"),
        (written_by("Terraform"), "Terraform"),
        (written_by("octopus"), "octopus"),
        ({"labels": {"app.kubernetes.io/managed-by": "gatekeep"}}, "gatekeep"),
        ({"labels": {"example.com/managed-by": "platform"}}, "platform"),
        ({"labels": {"kubernetes.azure.com/managedby": "aks"}}, "aks"),
        ({"annotations": {"example.com/managed_by": "platform"}}, "platform"),
        ({"labels": {"kapp.k14s.io/app": "1712"}}, "kapp"),
        (written_by("dashboard-controller"), "dashboard-controller"),
    ],
)
def test_any_other_manager_makes_it_temporary(meta, name):
    (note,) = judged(**meta).plans[0].notes
    assert note.startswith("Temporary")
    assert name in note


@pytest.mark.parametrize(
    "meta",
    [
        written_by("kubectl-client-side-apply", "oc", "Mozilla", "svcat-bot", "kube-controller-manager"),
        written_by("autoscaler", subresource="scale"),
    ],
)
def test_people_and_kubernetes_itself_are_no_managers(meta):
    assert judged(**meta).plans[0].notes == ()


def test_a_playbooks_own_note_is_not_repeated():
    own = ("The next deploy by Helm puts it back.",)
    assert judged(labels=HELM, notes=own).plans[0].notes == own


def test_where_the_operator_is_gone_its_marks_do_not_count_but_gitops_does():
    assert judged(rests_on_absence=True, **written_by("shop-operator")).plans
    assert not judged(rests_on_absence=True, labels=FLUX).plans


def test_a_plan_that_would_be_reverted_stays_on_the_finding():
    finding = judged(labels=FLUX)
    (withheld,) = finding.withheld
    assert withheld.plan.steps[0].changes == (SLOWER,)
    assert (withheld.manager.name, withheld.reason) == ("Flux (Kustomization apps)", finding.no_fix)
    assert judged(labels=HELM).withheld == ()


def test_a_plan_that_may_never_run_is_not_kept():
    undeclared = Change("/spec/paused", None, True)
    finding = propose(
        lambda view: [patch(view.get(DEPLOYMENT, "web", "shop"), undeclared)],
        WRITES,
        workload("web", "shop", labels=FLUX),
    )
    assert finding.plans == finding.withheld == ()


def test_the_values_of_a_withheld_plan_reach_no_incident():
    password = Change("/spec/template/spec/containers/[name=web]/args", None, ["hunter2"])
    writes = [Write("patch", DEPLOYMENT, (password.path,))]
    finding = propose(
        lambda view: [patch(view.get(DEPLOYMENT, "web", "shop"), password)],
        writes,
        workload("web", "shop", labels=FLUX),
    )
    assert b"hunter2" in msgspec.json.encode(finding.withheld)
    library, at_once = careless_library(None, writes), Tuning(hold=timedelta(0))
    engine = Engine(ClusterState(()), library, at_once)
    (opened,) = Tracker(library, at_once).update({finding.key: (finding, ORIGIN)}, engine, NOW)
    assert b"hunter2" not in msgspec.json.encode(opened.tree)
