"""Which incidents the words after `/svcat incidents` mean."""

import re

from bot.diagnosis.matching import pattern_matches
from bot.store.incidents import Incident

_NAMESPACE_OPTION = re.compile(r"(?<!\S)-+(?:n|namespace)[ =]")


def with_namespace_patterns(words: list[str]) -> list[str]:
    """`-n shop` becomes `ns/shop`."""
    return _NAMESPACE_OPTION.sub("ns/", " ".join(words)).split()


def is_found(incident: Incident, word: str) -> bool:
    """A pattern such as `ns/shop` must name the root or an effect. Any other word is looked for in their text."""
    findings = [symptom.finding for symptom in incident.tree.symptoms]
    if set(word) & set("/*?"):
        return any(pattern_matches(word, incident.cluster, each.code, each.subject) for each in findings)
    texts = [incident.cluster, incident.severity]
    for each in findings:
        texts += [each.code, each.subject.slashed, each.title, each.summary, *each.evidence]
    # A number is never split: tenant-1 is not in tenant-10, nor 503 in 15030.
    before, after = r"(?<!\d)" if word[0].isdecimal() else "", r"(?!\d)" if word[-1].isdecimal() else ""
    in_text = re.search(before + re.escape(word) + after, "\n".join(texts).lower())
    return bool(in_text) or (len(word) > 3 and incident.id.startswith(word))
