"""Whether a rule from the settings, or a silence, applies to a finding."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from bot.model.findings import FindingKey, Severity
from bot.model.refs import Ref
from bot.model.tuning import matches_any
from bot.settings.schema import Match

Labels = Callable[[Ref], dict[str, str]]

KIND_ALIASES = {
    "ns": "namespace", "project": "namespace", "po": "pod", "deploy": "deployment", "ds": "daemonset",
    "sts": "statefulset", "rs": "replicaset", "co": "clusteroperator", "svc": "service", "no": "node",
    "cj": "cronjob", "pvc": "persistentvolumeclaim", "pdb": "poddisruptionbudget", "mcp": "machineconfigpool",
    "hpa": "horizontalpodautoscaler", "csr": "certificatesigningrequest", "crd": "customresourcedefinition",
}  # fmt: skip


def matches(rule: Match, cluster: str, finding: FindingKey, severity: Severity, labels: Labels) -> bool:
    code, subject = finding
    texts = (
        (cluster, rule.clusters),
        (subject.home, rule.namespaces),
        (subject.name, rule.names),
        (code, rule.codes),
        (severity, rule.severities),
    )
    if not all(not patterns or (text and matches_any(text, patterns)) for text, patterns in texts):
        return False
    have = labels(subject) if rule.labels else {}
    return all(key in have and fnmatchcase(have[key], pattern) for key, pattern in rule.labels.items())


def pattern_matches(pattern: str, cluster: str, code: str, subject: Ref, incident: str = "") -> bool:
    """A pattern as people type it: a code, cluster, namespace or name, or `ns/shop`, `deploy/cart`, `shop/cart`."""
    pattern = pattern.lower()
    first, slash, rest = pattern.partition("/")
    kind = subject.kind.lower()
    names = [incident, cluster, code, subject.home, subject.name, subject.qualified_name]
    if slash:
        names += [f"cluster/{cluster}", f"code/{code}", f"{kind}/{subject.name}", subject.slashed]
        names += [f"namespace/{subject.home}"] if subject.home else []
    spellings = (
        {pattern, f"{KIND_ALIASES.get(first, first.removesuffix('s'))}/{rest}"} if slash else {pattern}
    )
    return any(matches_any(name.lower(), spellings) for name in names if name)
