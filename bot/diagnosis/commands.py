"""Commands for a person to see a finding for themselves, safe to paste into a shell.

They name no context: a finding does not know its cluster, so whatever shows it adds that.
"""

import shlex

from bot.diagnosis.interface import View
from bot.model.kinds import CLUSTER_VERSION
from bot.model.objects.pods import Pod
from bot.model.refs import Ref

_BUILT_IN_GROUPS = ("", "apps", "batch", "policy", "autoscaling")


def command(view: View, *words: str, namespace: str = "") -> str:
    program = "oc" if view.get(CLUSTER_VERSION, "version") else "kubectl"
    return shlex.join([program, *words, *(("-n", namespace) if namespace else ())])


def get(view: View, ref: Ref) -> str:
    return command(view, "get", type_name(ref), ref.name, "-o", "yaml", namespace=ref.namespace)


def describe(view: View, ref: Ref) -> str:
    return command(view, "describe", type_name(ref), ref.name, namespace=ref.namespace)


def logs(view: View, pod: Pod, container: str, *, previous: bool = False) -> str:
    flags = ("--previous",) if previous else ()
    return command(view, "logs", pod.name, "-c", container, *flags, namespace=pod.namespace)


def type_name(ref: Ref) -> str:
    built_in = ref.group in _BUILT_IN_GROUPS or ref.group.startswith(
        ("apiregistration.", "admissionregistration.", "rbac.", "apiextensions.", "config.openshift.")
    )
    return ref.kind.lower() if built_in else f"{ref.kind.lower()}.{ref.group}"
