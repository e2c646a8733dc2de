"""What to tell a person about standing denials: the cause, and the change that would end them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.playbook import PolicyRule, View, commands, listing
from playbooks.rbac.carry_over import NO_WILDCARDS, StaleRole, rules_as_text
from playbooks.rbac.explanations import explain
from playbooks.rbac.messages import ANONYMOUS, Denial
from playbooks.rbac.stale import stale_advice
from playbooks.rbac.standing import Standing

_POWERFUL = ("secrets", "pods/exec", "pods/attach", "nodes/proxy", "serviceaccounts/token")
_POWERFUL_GROUPS = ("rbac.authorization.k8s.io", "admissionregistration.k8s.io", "certificates.k8s.io")
_RUN_PODS = ("pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")


@dataclass(frozen=True)
class Account:
    cause: str
    evidence: tuple[str, ...]
    advice: str
    no_fix: str = "Any pod can print a denial, so the bot grants only what a renamed rule already granted."


def account_of(view: View, stale: Sequence[StaleRole], unpaired: Sequence[Standing]) -> Account:
    if not stale and all(each.denial.user == ANONYMOUS for each in unpaired):
        return Account(
            "It calls as system:anonymous, so its credentials are missing and no role is at fault.",
            (),
            "Check that the service account token is mounted (automountServiceAccountToken) and that the "
            "client sends it, or its certificate. Grant nothing to system:anonymous.",
            "A grant to system:anonymous would be a grant to everyone who can reach the API.",
        )
    explained = {
        each.denial: explain(view, each.sighting.pod, each.denial, each.grants)
        for each in unpaired
        if each.denial.user != ANONYMOUS
    }
    causes = list(dict.fromkeys(found.cause for found in explained.values() if found))
    remedies = dict.fromkeys(found.remedy for found in explained.values() if found and found.remedy)
    lacking = [denial for denial, found in explained.items() if not (found and found.remedy)]
    advice = [*(stale_advice(view, each) for each in stale), *remedies, *_rules_to_add(lacking)]
    if any(map(_leads_further, explained)):
        advice.append("Take care: these rights lead to other accounts' rights.")
    evidence = dict.fromkeys(f"{each.role.ref}: {rename}" for each in stale for rename in each.renames)
    if stale:
        old = listing(dict.fromkeys(rename.old[1] for each in stale for rename in each.renames))
        cause = f"{stale[0].role.ref} names {old}, which the API serves under another name or group."
    elif causes:
        cause = f"{causes[0]}."
    elif unpaired[0].sighting.pod.spec.service_account_name == "default":
        cause = "It runs as the namespace's default ServiceAccount."
        advice.insert(
            0, "Set serviceAccountName to an account of its own, in case one already has these rights."
        )
    else:
        cause = f"It calls as {unpaired[0].denial.user}."
    account = Account(cause, (*list(evidence)[:6], *causes[:4]), " ".join(advice))
    if any("*" in rename.rule.verbs for each in stale for rename in each.renames):
        return replace(account, no_fix=NO_WILDCARDS)
    return account


def can_i(view: View, denial: Denial) -> str:
    impersonation = f"--as={denial.user}"
    if denial.deed:
        return commands.command(view, "auth", "can-i", "--list", impersonation)
    target = denial.path or f"{denial.resource}.{denial.group}".rstrip(".")
    flags = [f"--subresource={denial.subresource}"] if denial.subresource else []
    flags += [] if denial.namespace or denial.path else ["--all-namespaces"]
    words = ("auth", "can-i", denial.verb, target, *flags, impersonation)
    return commands.command(view, *words, namespace=denial.namespace)


def _rules_to_add(denials: Sequence[Denial]) -> list[str]:
    advice = [f"Its role must let it {denial.deed}." for denial in denials if denial.deed]
    named = [denial for denial in denials if not denial.deed]
    for namespace in sorted({denial.namespace for denial in named}):
        rules = rules_as_text(_rule(denial) for denial in named if denial.namespace == namespace)
        role = f"a Role in namespace {namespace}" if namespace else "a ClusterRole"
        advice.append(f"If it should have this access, bind {named[0].user} to {role} with: {rules}.")
    return advice


def _leads_further(denial: Denial) -> bool:
    runs_pods = denial.rule_resource in _RUN_PODS and denial.verb in ("create", "update", "patch")
    return (
        runs_pods
        or denial.rule_resource in _POWERFUL
        or denial.group in _POWERFUL_GROUPS
        or denial.verb in ("impersonate", "escalate", "bind")
    )


def _rule(denial: Denial) -> PolicyRule:
    if denial.path:
        return PolicyRule(verbs=(denial.verb,), non_resource_urls=(denial.path,))
    # A client that lists goes on to watch, and would be denied again.
    verbs = ("list", "watch") if denial.verb in ("list", "watch") else (denial.verb,)
    return PolicyRule((denial.group,), (denial.rule_resource,), verbs=verbs)
