from hypothesis import given
from hypothesis import strategies as st

from bot.diagnosis.grouping import group
from bot.model.findings import Finding, Origin
from bot.model.incidents import Symptom
from bot.model.refs import Ref
from tests.support.objects import NOW


def symptom(name, *blames, code="broken", severity="warning"):
    ref = Ref("Thing", "", name)
    blamed = tuple(Ref("Thing", "", other) for other in blames)
    finding = Finding(code=code, subject=ref, severity=severity, title="", summary="", blames=blamed)
    return Symptom(finding, Origin("any", ref), NOW, served=True)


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


@given(
    st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdefg"), max_size=3)), st.randoms()
)
def test_any_blame_even_in_circles_places_each_finding_once_whatever_the_order(blames, random):
    symptoms = [symptom(name, *others) for name, others in blames.items()]
    grouped = shapes(*symptoms)
    assert sorted(label for tree in grouped for label in tree) == sorted(f"broken {name}" for name in blames)
    assert shapes(*random.sample(symptoms, len(symptoms))) == grouped
