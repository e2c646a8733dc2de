"""The chart's rules and files for playbooks that look up other kinds, or are written in Python."""

import yaml

from bot.cli.reference import chart_values
from bot.diagnosis.loading import load_library
from bot.remediation.permissions import all_read_rights, fix_rights
from tests.deployment.test_chart import only, rights_in
from tests.playbooks.test_users_python import playbook, write


async def test_related_kinds_may_be_read(helm):
    gear = {"apiVersion": "a.example.com/v1", "kind": "Gear"}
    given = {"code": "odd", "watch": gear | {"kind": "Widget"}, "related": {"gears": gear}}
    assert ("", "a.example.com", "gears", "watch") in rights_in(await helm.render(playbooks={"odd": given}))


async def test_a_python_playbook_is_mounted_and_gets_the_rules_that_it_declares(helm, tmp_path):
    text = playbook(declared="fixes=(Fix('acme-mend', '', (Write('delete', KIND),)),)")
    library = load_library([write(tmp_path / "mine", {"odd.py": text})])
    values = yaml.safe_load(chart_values(library))

    documents = await helm.render(pythonPlaybooks={"odd": text}, config={"fixes": ["acme-mend"]}, **values)

    files = only(documents, "ConfigMap")["data"]
    assert (files["playbook-odd.py"], yaml.safe_load(files["config.yaml"])["playbooks"]) == (
        text,
        ["playbooks"],
    )
    assert "playbooks/odd.py" in str(only(documents, "Deployment"))
    declared = all_read_rights(library) | fix_rights(library.fixes["acme-mend"])
    assert rights_in(documents) >= {("", *right[:3]) for right in declared}


async def test_rights_to_secrets_are_refused(helm):
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    ran = await helm.run("template", "svcat-bot", values={"playbookRights": {"read": [rule]}})
    assert (ran.status, "neither Secrets" in ran.err) == (1, True)
