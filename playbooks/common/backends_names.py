"""Whether two names belong to one product. Used to doubt that something is gone, so it errs towards yes."""

import re
from difflib import SequenceMatcher

_FILLER = {"service", "svc"}
_ROLES = _FILLER | {
    *("webhook", "webhooks", "admission", "validating", "validation", "mutating", "conversion"),
    *("controller", "manager", "operator", "api", "apiserver", "https", "system"),
}
_IDENTITY_LABELS = ("app.kubernetes.io/name", "app", "k8s-app")
SHARED_NAMESPACES = ("default", "kube-system", "monitoring", "openshift-operators", "operators")
_TYPO = 0.88
_TYPO_IN_A_WORD = 0.75
# DNS solvers are named after cert-manager's webhook and live beside it, yet each has its own server.
_PLUG_IN = re.compile(r"cert-manager-webhook-(.+)")


def words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def product_words(name: str) -> set[str]:
    """What is left of `acme-webhook-service` without the words that every product uses."""
    return words(re.sub(r"(webhook|api|admission)-server", r"\1", name)) - _ROLES


def nearly_same(wanted: str, other: str) -> bool:
    """One name is the other with a slip of the keyboard, or with a word or two put in."""
    if (plug_in := _plug_in_words(wanted)) and not any(_has_word(other, word) for word in plug_in):
        return False
    core = words(wanted) - _FILLER
    if len(words(other)) > 2 and core - {"operator"} == words(other) - _FILLER:
        return True
    widened = bool(core) and core <= words(other) and len(words(other) - core - _FILLER) <= 2
    return widened or SequenceMatcher(None, wanted, other).ratio() >= _TYPO


def keeps_product(wanted: str, other: str) -> bool:
    """Names can be close and mean different things: `acme-api-eu` is neither `acme-api` nor `acme-api-us`."""
    return all(_has_word(other, word) for word in product_words(wanted))


def could_back(service: str, namespace: str, name: str, labels: dict[str, str]) -> bool:
    """Whether a workload of that name and those labels, in the Service's namespace, may be its backend."""
    aliases = (name, *(labels[key] for key in _IDENTITY_LABELS if key in labels))
    if plug_in := _plug_in_words(service):
        return any(_has_word(alias, word) for alias in aliases for word in plug_in)
    product = product_words(service)
    if namespace not in SHARED_NAMESPACES and (not product or product & words(namespace)):
        return True  # the namespace is the product's own
    if not product:
        return bool(words(service) & words(name)) or not product_words(name)
    for alias in aliases:
        shortened = len(words(alias)) > 1 and words(alias) <= words(service)
        if shortened or product <= words(alias) or nearly_same(service, alias):
            return True
    return False


def same_identity(labels: dict[str, str], others: dict[str, str]) -> bool:
    mine = {labels[key] for key in _IDENTITY_LABELS if key in labels}
    return any(others.get(key) in mine for key in _IDENTITY_LABELS)


def _plug_in_words(service: str) -> set[str]:
    found = _PLUG_IN.search(service)
    return product_words(found[1]) if found else set()


def _has_word(name: str, word: str) -> bool:
    return word in name.replace("-", "") or any(
        word.isalpha() and SequenceMatcher(None, word, each).ratio() >= _TYPO_IN_A_WORD
        for each in words(name)
    )
