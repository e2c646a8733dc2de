"""Best-effort removal of credentials from text that workloads and controllers wrote."""

import re

MASK = "[masked]"

_SECRET_WORD = r"(?:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|(?:api|access|private|account|secret)[_-]?key)"
# Wider than the words that count in running text, since hiding a variable's value costs little.
SECRET_NAME = re.compile(
    r"pass|pwd|secret|token|cred|key|auth|dsn|cert|salt|sign|webhook|licen[cs]e", re.IGNORECASE
)
_QUOTE = r"""\\{0,3}["']"""
_VALUE = rf"""(?:{_QUOTE}[^"'\n]{{1,4096}}["']|[^\s"',;&]+)"""

# Group 1 of each pattern is the part that stays.
_PATTERNS = [
    re.compile(r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|\Z)", re.S),
    re.compile(r"(\b(?:Bearer|Basic)\s+)(?=[\w~+/.=-]{0,200}[\dA-Z=])[\w~+/.=-]{8,}"),
    re.compile(
        rf"((?i:authorization)(?:{_QUOTE})?\s?[:=]\s?(?:{_QUOTE})?(?i:bearer|basic|token)\s+)[^\s\"']+"
    ),
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    re.compile(r"()\beyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*"),
    re.compile(r"()\b(?:xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|sha256~|sk[-_]live[-_]|AIza)[\w-]{8,}"),
    re.compile(r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    re.compile(r"(hooks\.slack\.com/)\S+"),
    re.compile(rf"({_SECRET_WORD}(?:{_QUOTE})?\s{{0,3}}(?:=>|[:=])\s{{0,3}}){_VALUE}", re.I),
    re.compile(rf"(--[\w-]{{0,40}}{_SECRET_WORD}\s+)(?!-){_VALUE}", re.I),
]


def mask(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text
