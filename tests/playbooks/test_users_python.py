"""Python playbooks from a user's folder or an installed package."""

import json
import sys
from types import SimpleNamespace

import pytest

from bot.cluster.dumps.dump import Dump
from bot.diagnosis.cases import check_case
from bot.diagnosis.loading import BUILT_IN, load_library, problems_of
from bot.diagnosis.offline import diagnose_dump
from bot.model.tuning import Tuning
from bot.service.assembly import library_for
from tests.support import objects
from tests.support.bot import svcat_bot
from tests.support.diagnosing import Diagnosis

WIDGET = objects.make("a.example.com/v1", "Widget", "w", "shop")


def playbook(code="widget-odd", first="", body="pass", finding="", declared="", select="obj.ref"):
    return f"""\
from bot.playbook import *
{first}
KIND = define("a.example.com/v1", "Widget", ManagedObject)

def diagnose(view, ref):
    obj = view.get(KIND, ref.name, ref.namespace)
    {body}
    yield Finding(code="{code}", subject=ref, severity="warning", title="Odd", summary="Odd", {finding})

PLAYBOOKS = (Playbook("{code}", (Code("{code}", "", ""),), (Trigger(KIND, lambda obj: {select}),), diagnose, {declared}),)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def own(library):
    return sorted(name for name, each in library.playbooks.items() if each.source)


def diagnose(library):
    dump = Dump(library.kinds.values())
    dump.add([WIDGET])
    return Diagnosis(diagnose_dump(dump, library, Tuning(), objects.NOW))


def test_siblings_packages_and_what_is_skipped(tmp_path):
    files = {
        "a-1.x/playbook.py": playbook("one", "from .helpers import N; assert N == 1"),
        "a-1.x/helpers.py": "N = 1",
        "b/playbook.py": playbook("two", "import helpers; assert helpers.N == 2"),
        "b/helpers.py": "N = 2",
        "c/playbook.py": playbook("three", "import helpers; assert helpers.N == 3"),
        "c/helpers.py": "N = 3",
        "d/__init__.py": "from . import inner\nPLAYBOOKS = inner.PLAYBOOKS",
        "d/inner.py": playbook("four"),
    }
    skipped = (".venv/x.py", "b/cases/x.py", "tests/x.py", "test_x.py", "conftest.py")
    path = list(sys.path)
    library = load_library([write(tmp_path, files | dict.fromkeys(skipped, playbook("skipped")))])
    assert (own(library), problems_of(library)) == (["four", "one", "three", "two"], [])
    assert (sys.path, list(tmp_path.rglob("__pycache__"))) == (path, [])
    assert set(own(library)) <= diagnose(library).codes


def test_a_mounted_config_map_and_a_single_file(tmp_path):
    write(tmp_path, {"..2026/playbooks/a.py": playbook(first="from . import b"), "..2026/playbooks/b.py": ""})
    (tmp_path / "..data").symlink_to("..2026")
    (tmp_path / "playbooks").symlink_to("..data/playbooks")
    for given in ("playbooks", "playbooks/a.py"):
        library = load_library([tmp_path / given])
        assert (own(library), problems_of(library)) == (["widget-odd"], [])


@pytest.mark.parametrize(("name", "codes"), [("w", {"widget-odd"}), ("other", set())])
def test_a_trigger_passes_over_what_fails_its_only(tmp_path, name, codes):
    narrowed = playbook(select=f"obj.ref, only=lambda obj: obj.name == {name!r}")
    assert diagnose(load_library([write(tmp_path, {"a.py": narrowed})])).codes == codes


def test_the_built_in_folder_is_not_loaded_twice():
    assert problems_of(load_library([BUILT_IN / "apiservices"])) == []


def test_an_installed_package(tmp_path, monkeypatch):
    points = "[svcat_bot.playbooks]\ngood = acme_playbooks\nbad = acme_gone\n"
    files = {
        "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1",
        "acme-1.dist-info/entry_points.txt": points,
    }
    monkeypatch.syspath_prepend(write(tmp_path, files | {"acme_playbooks.py": playbook()}))
    library = load_library()
    assert library.playbooks["widget-odd"].source == "package acme_playbooks"
    assert [str(each) for each in problems_of(library)] == [
        "package acme_gone is not loaded: ModuleNotFoundError: No module named 'acme_gone'"
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (playbook(first="import nothing_here"), "bad.py:2: ModuleNotFoundError"),
        (playbook(first="def ("), "bad.py:2: SyntaxError"),
        (playbook(first="raise SystemExit"), "bad.py:2: RuntimeError: it called sys.exit"),
        (playbook(first="from playbooks import mine"), "`from . import name`"),
        ("from bot.playbook import Playbook", "it defines no playbook"),
        ("import bot.playbook\nPLAYBOOKS = [1]", "it defines no playbook"),
        (playbook(declared="reads=(POD)"), "needs its comma"),
        (playbook(declared="queries=(define('v1', 'Secret', Object),)"), "Secrets are never read"),
        (playbook(declared="reads=(define('v1', 'Pod', Object),)"), "share one struct"),
        (playbook(declared="fixes=(Fix('bump-probe', '', ()),)"), "the fix id bump-probe is taken"),
    ],
)
def test_one_that_cannot_be_loaded_is_named_and_stops_no_other(tmp_path, text, reason):
    folder = write(tmp_path, {"bad.py": text, "good.py": playbook("good")})
    library = library_for(SimpleNamespace(playbooks=[folder], fixes=[], approvers=[], clusters=[]))
    (problem,) = problems_of(library)
    assert (own(library), problem.where, problem.stray) == (["good"], str(folder / "bad.py"), False)
    assert reason in problem.reason


@pytest.mark.parametrize(
    "fault",
    [
        {"body": "1 / 0"},
        {"body": "raise SystemExit"},
        {"body": "yield 'text'"},
        {"body": "view.list(NODE)"},
        {"first": "import datetime", "finding": "since=datetime.datetime(2026, 1, 1)"},
        {"finding": "evidence='one line'"},
        {"finding": "lacks=(ref,)"},
        {"select": "True"},
    ],
)
def test_one_that_fails_at_work_leaves_a_gap(tmp_path, fault):
    found = diagnose(load_library([write(tmp_path, {"a.py": playbook(**fault), "b.py": playbook("good")})]))
    assert found.alerts == ["good Widget/shop/w"]
    assert any(gap.startswith("Cannot see Widget shop/w: the playbook failed") for gap in found.gaps)


@pytest.mark.parametrize(("verb", "steps"), [("delete", ["delete Widget/shop/w"]), ("patch", [])])
def test_its_plans_pass_the_guards(tmp_path, verb, steps):
    text = playbook(
        finding="plans=(Plan('acme-mend', 'Mend', ref, (delete(obj),)),)",
        declared=f"fixes=(Fix('acme-mend', '', (Write('{verb}', KIND),)),)",
    )
    assert diagnose(load_library([write(tmp_path, {"a.py": text})])).steps == steps


async def test_a_folder_called_playbooks_with_a_stray_script(tmp_path):
    files = {
        "playbooks/__init__.py": "",
        "playbooks/mine.py": playbook(first="print('loading')", body="print('looking')"),
        "playbooks/generate.py": "PLAYBOOKS = 'here'\nopen('ran', 'w')",
        "dump.json": json.dumps(WIDGET),
    }
    write(tmp_path, files)
    listed = await svcat_bot("playbook", "list", "--playbooks", "playbooks", cwd=tmp_path)
    assert (listed.status, "generate.py is not loaded" in listed.err) == (0, True)
    assert "widget-odd (playbooks/mine.py)" in listed.out and "finds  crash-loop" in listed.out

    write(tmp_path, {"playbooks/bad.py": playbook("bad", "1 / 0")})
    ran = await svcat_bot("diagnose", "dump.json", "--playbooks", "playbooks", "-o", "json", cwd=tmp_path)
    assert [each["code"] for each in json.loads(ran.out)["incidents"]] == ["widget-odd"]
    assert "bad.py:2: ZeroDivisionError" in json.loads(ran.out)["gaps"][0]
    tested = await svcat_bot("playbook", "test", "playbooks", cwd=tmp_path)
    assert (tested.status, "bad.py:2" in tested.err, "Traceback" in tested.err) == (2, True, False)
    assert not (tmp_path / "ran").exists()


async def test_the_scaffold_passes_its_own_cases(tmp_path):
    await svcat_bot("playbook", "new", "widget-odd", "--python", cwd=tmp_path)
    assert [path.name for path in tmp_path.glob("*/*/playbook*")] == ["playbook.py"]
    assert "2 passed, 0 failed" in (await svcat_bot("playbook", "test", cwd=tmp_path)).out


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("root_subject", "Widget/*", "Pod/*"),
        ("root_subject", ["Pod/*", "Widget/*"], ["Pod/*"]),
        ("roots", ["Widget/shop/w"], ["Widget/shop/x"]),
        ("alerting", ["Widget/shop/w"], ["Widget/shop/x"]),
        ("quiet", ["Widget/shop/x"], ["Widget/shop/w"]),
        ("not_fixes", ["other Widget/shop/w"], ["acme-mend Widget/shop/w"]),
        ("if_offered", "TEMPORARY|brief", "lasting"),
    ],
)
def test_a_cases_keys(tmp_path, key, right, wrong):
    text = playbook(
        finding="plans=(Plan('acme-mend', 'Mend', ref, (delete(obj),), notes=('Temporary.',)),)",
        declared="fixes=(Fix('acme-mend', '', (Write('delete', KIND),)),)",
    )
    library = load_library([write(tmp_path, {"a.py": text, "cases/a/dump/w.json": json.dumps(WIDGET)})])
    for value, differences in ((right, 0), (wrong, 1)):
        write(tmp_path, {"cases/a/expect.json": json.dumps({key: value})})
        assert len(check_case(tmp_path / "cases/a", library)) == differences
