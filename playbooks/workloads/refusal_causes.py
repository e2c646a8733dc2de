"""Who refused a pod, from the API server's answer to its controller."""

import re

# Pattern, words to follow "cannot create pods:", advice.
_CAUSES = (
    (
        r"failed calling (?:admission )?webhook \\*\"([^\"\\]+)",
        "the call to webhook {0} fails",
        "Bring the webhook's backend back. The controller then tries again by itself.",
    ),
    (
        r"admission webhook \\*\"([^\"\\]+)\\*\" denied",
        "webhook {0} denies them",
        "The webhook is working. Change the pod template as it asks, or have its policy changed.",
    ),
    (
        r"ValidatingAdmissionPolicy '([^']+)'",
        "admission policy {0} denies them",
        "Change the pod template as the policy asks, or have the policy changed.",
    ),
    (
        r"exceeded quota: ([\w.-]+)",
        "ResourceQuota {0} is used up",
        "Raise the quota, free some of it, or lower the requests. A rollout needs room for its extra pods too.",
    ),
    (
        r"failed quota: ([\w.-]+): must specify",
        "ResourceQuota {0} demands requests or limits that they do not set",
        "Set them on every container, init and injected ones too, or add a LimitRange with defaults.",
    ),
    (
        r"insufficient quota to match these scopes",
        "their priority class needs a ResourceQuota in this namespace",
        "Use another class. If the pods may preempt others, an administrator can add a ResourceQuota for this one.",
    ),
    (
        r"security context constraint",
        "no security context constraint (SCC) that their service account may use allows them",
        "Drop the fixed user ID or privilege that the message names. If it is needed, have an administrator "
        "grant the narrowest SCC that allows it.",
    ),
    (
        r"violates PodSecurity \\*\"([^\"\\]+)",
        "they violate the namespace's Pod Security level, {0}",
        "Set the securityContext fields that the message names. A lower level would apply to every pod in the namespace.",
    ),
    (
        r"pod security policy|PodSecurityPolicy",
        "no PodSecurityPolicy allows them",
        "Change the pod's security context, or let its service account use a policy that allows it.",
    ),
    (
        r"serviceaccount \\*\"([^\"\\]+)\\*\" not found",
        "ServiceAccount {0} does not exist",
        "Create the ServiceAccount, or correct serviceAccountName.",
    ),
    (
        r"no PriorityClass with name (\S+)",
        "PriorityClass {0} does not exist",
        "Correct priorityClassName, or restore the PriorityClass with its old value: a higher one preempts other pods.",
    ),
    (
        r"usage per (?:Container|Pod)|limit to request ratio",
        "their resources are outside the namespace's LimitRange",
        "Bring the requests and limits within the LimitRange, or have it changed.",
    ),
)
_UNUSABLE_SCC = re.compile(r'provider "?[\w.-]+"?: Forbidden: not usable by user or serviceaccount(, )?')
_PREAMBLE = re.compile(r"^.*?(?:Error creating|failed error): ")


def explain(message: str) -> tuple[str, str]:
    """The cause in plain words, and advice."""
    for pattern, words, advice in _CAUSES:
        if found := re.search(pattern, message):
            return words.format(*found.groups()), advice
    return "the API server refuses them", "Start from the API server's message."


def gist(message: str) -> str:
    """OpenShift lists every SCC that the account may not use, which buries the one violation that matters."""
    return _UNUSABLE_SCC.sub("", _PREAMBLE.sub("", message)).replace(", ]", "]")
