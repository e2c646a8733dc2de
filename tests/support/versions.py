"""Marks for tests that depend on the sandbox's version of Kubernetes, which `SANDBOX_KUBERNETES` chooses."""

import pytest

from bot.sandbox.programs import KUBERNETES

MINOR = int(KUBERNETES.split(".")[1])


def needs_kubernetes(minor, what):
    return pytest.mark.skipif(minor > MINOR, reason=f"{what} needs Kubernetes 1.{minor}")


needs_terminal_fix = needs_kubernetes(28, "`svcat-bot fix`")
