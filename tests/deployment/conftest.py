import json
from pathlib import Path

import pytest
import yaml

from bot.sandbox.programs import HELM, installed
from tests.support.bot import run

CHART = Path(__file__).parents[2] / "helm" / "svcat-bot"


class Helm:
    def __init__(self, program, folder):
        self._program, self._folder = program, folder

    async def run(self, *arguments, values=None):
        values = {"slack": {"existingSecret": "tokens"}, **(values or {})}
        values["config"] = {"slack": {"channel": "C0INCIDENTS"}, **values.get("config", {})}
        (self._folder / "values.json").write_text(json.dumps(values))
        with_chart = (CHART, "-f", self._folder / "values.json") if arguments[0] != "uninstall" else ()
        environment = {"HOME": str(self._folder), "KUBECONFIG": str(self._folder / "none")}
        return await run(self._program, *arguments, *with_chart, env=environment)

    async def render(self, **values):
        ran = await self.run("template", "svcat-bot", values=values)
        assert ran.status == 0, ran.err
        return [document for document in yaml.safe_load_all(ran.out) if document]


@pytest.fixture
async def helm(tmp_path):
    return Helm(await installed(HELM) / "helm", tmp_path)
