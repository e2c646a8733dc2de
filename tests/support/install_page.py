"""A reader of docs/install.md, who types its commands into a shell with the real Helm and kubectl."""

import os
import re
from pathlib import Path

import yaml

from bot.sandbox.programs import HELM, installed
from bot.sandbox.slack.workspace import APP_TOKEN, APPROVER, BOT_TOKEN, CHANNEL
from tests.support.bot import run

ROOT = Path(__file__).parents[2]
KUBECTL = ("kubernetes-client=1.34.3",)
PLACEHOLDERS = {"xoxb-…": BOT_TOKEN, "xapp-…": APP_TOKEN, "C0123456789": CHANNEL, "U0123456789": APPROVER}
CANNOT_RUN = {
    "docker build -t REGISTRY/svcat-bot:0.1.0 . && docker push REGISTRY/svcat-bot:0.1.0": (
        "There is no container engine. `make test-image` builds the Dockerfile with buildah."
    ),
}
# `make test-image` runs these, and checks that it has.
NEED_A_POD = (" exec ", " rollout status ", " --atomic ")


def sections():
    """By heading, each block as its language and its text."""
    parts = re.split(r"^## (.+)\n", (ROOT / "docs" / "install.md").read_text(), flags=re.MULTILINE)
    return {
        heading: re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
        for heading, text in zip(["", *parts[1::2]], parts[::2], strict=True)
    }


def commands(*headings):
    blocks = (block for heading in headings or sections() for block in sections()[heading])
    scripts = (text for language, text in blocks if language != "yaml")
    return [line for script in scripts for line in re.sub(r"\\\n\s*", "", script).splitlines() if line]


def needs_a_pod(command):
    return any(words in command for words in NEED_A_POD)


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


class Reader:
    def __init__(self, folder, kubeconfig, programs, placeholders):
        self.folder, self.placeholders = folder, PLACEHOLDERS | placeholders
        self.values, self.typed = {}, set()
        path = os.pathsep.join([*map(str, programs), os.defpath])
        self._environment = {"PATH": path, "HOME": str(folder), "KUBECONFIG": str(kubeconfig)}
        (folder / "helm").symlink_to(ROOT / "helm")

    @classmethod
    async def at(cls, folder, kubeconfig, placeholders):
        return cls(folder, kubeconfig, [await installed(HELM), await installed(KUBECTL)], placeholders)

    def add_values(self, values):
        self.values = merged(self.values, values)
        (self.folder / "my-values.yaml").write_text(yaml.safe_dump(self.values))

    def copy_values(self, heading):
        """Whether the section has any."""
        examples = [text for language, text in sections()[heading] if language == "yaml"]
        for example in examples:
            self.add_values(yaml.safe_load(self._filled_in(example)))
        return bool(examples)

    async def attempt(self, *lines):
        self.typed.update(lines)
        script = self._filled_in("\n".join(lines))
        # Bash reads bashrc when its input is a socket, as uvloop's is.
        bash = ("bash", "--norc", "-euo", "pipefail")
        return await run(*bash, "-c", script, cwd=self.folder, env=self._environment)

    async def type(self, *lines):
        ran = await self.attempt(*(line for line in lines if line not in CANNOT_RUN))
        assert ran.status == 0, ran.out + ran.err
        return ran.out

    def _filled_in(self, text):
        for placeholder, value in self.placeholders.items():
            text = text.replace(placeholder, value)
        return text
