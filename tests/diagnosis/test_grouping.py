from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from bot.diagnosis.grouping import group
from bot.model.findings import Finding, Origin
from bot.model.incidents import Symptom
from bot.model.links import NAME_RESOLUTION, Link, Need, working
from bot.model.refs import Ref
from tests.support.objects import NOW


def symptom(name, *blames, code="broken", severity="warning", minutes_old=0, **more):
    ref = Ref("Thing", "", name)
    blamed = tuple(Ref("Thing", "", other) for other in blames)
    finding = Finding(code=code, subject=ref, severity=severity, title="", summary="", blames=blamed, **more)
    return Symptom(finding, Origin("any", ref), NOW - timedelta(minutes=minutes_old), served=True)


def shapes(*symptoms):
    trees = group(symptoms, {"cause": 10, "broken": 50}.get)
    return sorted([f"{s.finding.code} {s.finding.subject.name}" for s in tree.symptoms] for tree in trees)


def test_a_shared_effect_does_not_fuse_two_roots():
    assert shapes(symptom("a"), symptom("b"), symptom("ns", "a", "b")) == [
        ["broken a", "broken ns"],
        ["broken b"],
    ]


def test_hygiene_is_never_a_cause():
    assert shapes(symptom("a", severity="info"), symptom("b", "a")) == [["broken a"], ["broken b"]]


def test_on_one_subject_the_deeper_finding_explains_the_other():
    assert shapes(symptom("a"), symptom("a", code="cause"), symptom("b", "a")) == [
        ["cause a", "broken a", "broken b"]
    ]


def test_neither_end_of_a_link_needs_to_know_the_other():
    dns = symptom("dns", denies=(Link(NAME_RESOLUTION, "It answers no query."),))
    client = symptom("a", lacks=(Link(NAME_RESOLUTION, "Its lookups time out."),))

    [tree] = group([client, dns], lambda code: 50)

    assert (tree.root, [effect.reason for effect in tree.effects]) == (dns.finding, ["Its lookups time out."])


def test_a_cause_can_name_its_effect():
    policy = symptom("policy", denies=(Link(working(Ref("Thing", "", "a")), "The policy selects it."),))

    [tree] = group([symptom("a"), policy, symptom("b", "a")], lambda code: 50)

    assert [(depth, branch.root.subject.name) for depth, branch in tree.branches()] == [
        (0, "policy"),
        (1, "a"),
        (2, "b"),
    ]
    assert tree.effects[0].reason == "The policy selects it."


def test_findings_that_share_a_need_are_one_incident_unless_they_have_a_cause():
    def sharing(name, rank, *blames):
        link = Link(Need("backend", "x"), "The same backend.", rank)
        return symptom(name, *blames, shares=(link,), shared_title="Several fail")

    alike = [sharing("a", 2), sharing("b", 1), sharing("c", 3, "d"), symptom("d")]

    assert shapes(*alike) == [["broken b", "broken a"], ["broken d", "broken c"]]
    assert [tree.root.title for tree in group(alike, lambda code: 50)] == ["Several fail", ""]


def test_a_pod_that_cannot_start_does_not_explain_its_siblings_crash():
    pending, crash = symptom("a", code="cause", stage="starting"), symptom("a", stage="running")
    assert shapes(pending, crash) == [["broken a"], ["cause a"]]


def test_timing_rules_a_link_out_only_where_the_start_of_the_cause_is_known():
    old, new = symptom("old", "node", minutes_old=60), symptom("new", "node", minutes_old=11)

    assert shapes(symptom("node", minutes_old=10, sudden=True), old, new) == [
        ["broken node", "broken new"],
        ["broken old"],
    ]
    assert len(shapes(symptom("node", minutes_old=10), old, new)) == 1


@given(
    st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdefg"), max_size=3)), st.randoms()
)
def test_any_blame_even_in_circles_places_each_finding_once_whatever_the_order(blames, random):
    symptoms = [symptom(name, *others) for name, others in blames.items()]
    grouped = shapes(*symptoms)
    assert sorted(label for tree in grouped for label in tree) == sorted(f"broken {name}" for name in blames)
    assert shapes(*random.sample(symptoms, len(symptoms))) == grouped
