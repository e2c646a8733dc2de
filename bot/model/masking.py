"""Best-effort removal of credentials from text that workloads and controllers wrote."""

import re

MASK = "[masked]"

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?<=[_.-])pass|secret|token|credentials?"
    r"|(?:api|access|private|account|secret)[_-]?key(?:_base)?)"
)
SECRET_KEY = re.compile(rf"{_SECRET_WORD}$", re.IGNORECASE)
# Wider than the words that count in running text, since hiding a variable's value costs little.
SECRET_NAME = re.compile(
    r"pass|pwd|secret|token|cred|key|auth|dsn|cert|salt|sign|webhook|licen[cs]e", re.IGNORECASE
)
_QUOTE = r"""\\{0,3}["']"""
_VALUE = (
    r"""(?:"(?:[^"\\\n]|\\.){1,4096}+"|'[^'\n]{1,4096}'"""
    rf"""|{_QUOTE}[^"'\n]{{1,4096}}["']|(?:{_QUOTE})?[^\s"',;&]+)"""
)
# Each of these may be cut short, and then runs to the end of the line.
_STRING = r'(?:[^"\\\n]|\\.?)*+'
_STRINGS = rf'(?:\s?"{_STRING}"?,?)+'

# Group 1 of each pattern is the part that stays.
_QUOTED_SPECS = [
    # The kubelet and the runtime, on exec probes and hooks
    re.compile(r'(command timed out: ")(?:.*(?=" timed out)|.*)'),
    re.compile(rf'(\bcommand "(?={_STRING}" timed out)|probe (?:failed|errored): command "){_STRING}'),
    re.compile(r"(Exec lifecycle hook \()(?:.*?(?=\) for Container)|.*)"),
    re.compile(
        r"(\bcommand '(?=.{0,2000}' exited with)|error: command '(?![\w./+-]+' failed))"
        r"(?:.*?(?=' exited with)|.*)"
    ),
    re.compile(r'(\bexec: \\*"[^\s"]+ )(?:.*(?=\\*": )|.*)'),
    re.compile(r'(": stat [^\s"]+(?<!:) )(?:.*(?=: no such file)|.*)'),
    # Python's subprocess
    re.compile(r"(\bCommand '\[)(?=')(?:.*?(?=\]' )|.*)"),
    # An object, as JSON or as Go prints it
    re.compile(rf'("(?i:command|args)":\s?\[|\bcmd=\[|\b(?:Command|Args):\[\]string\{{){_STRINGS}'),
    re.compile(r'(\\"(?:command|args)\\":\[)(?=\\")(?:.*?\\"(?=\])|.*)'),
    re.compile(r"(\b(?:Command|Args):\[(?!\]|masked\]))(?:.*?(?=\],(?:[A-Z]|\}))|.*)"),
    re.compile(rf'("[Nn]ame":\s?"[^"\n]*",\s?"[Vv]alue":\s?"|\bName:"[^"\n]*", Value:"(?!")){_STRING}'),
    re.compile(r'(\\"name\\":\\"[^"\n]*",\\"value\\":\\")(?:.*?(?=\\"\})|.*)'),
    re.compile(r"(\b(?:EnvVar|HTTPHeader)\{Name:[^,\s]*,Value:(?!,))(?:.*?(?=,ValueFrom:|,\})|.*)"),
    # The API server quotes a whole template or object before it gives its reason
    re.compile(
        r'(Invalid value: )"?[\w.]*\{(?=.{0,2000}(?i:containers|apiVersion)\\?"?:)(?:.*?\}"?(?=: [a-zA-Z])|.*)'
    ),
]
_CREDENTIALS = [
    re.compile(r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|\Z)", re.S),
    re.compile(
        r"(\b(?:Bearer|Basic)\s+)(?![A-Z][a-z]+\.?(?![\w~+/.=-]))(?=[\w~+/.=-]{0,200}[\dA-Z=])[\w~+/.=-]{8,}"
    ),
    re.compile(r"(\w:)[^\s:]{1,500}(?=@(?:tcp|unix)\()"),  # Go's MySQL driver
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@(?!sha256:))"),
    re.compile(r"()\beyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*"),
    re.compile(r"()\b(?:xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|sha256~|sk[-_]live[-_]|AIza)[\w-]{8,}"),
    re.compile(r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    re.compile(r"(hooks\.slack\.com/)\S+"),
]
# What follows these is a credential, unless it reads as the rest of a sentence.
_LABELS = [
    re.compile(rf"authorization(?:{_QUOTE})?\s?[:=]\s?(?:{_QUOTE})?(?:bearer|basic|token)\s+", re.I),
    re.compile(rf"{_SECRET_WORD}(?:{_QUOTE})?\s{{0,3}}(?:=>|[:=])\s{{0,3}}", re.I),
    re.compile(rf"--[\w-]{{0,40}}{_SECRET_WORD}\s+(?!-)", re.I),
]
# Whatever a list's patterns match holds one of its stems. Looking for those costs far less than the patterns.
_CREDENTIAL_STEMS = (
    "-----begin", "bearer", "basic", "@", "eyj", "xox", "xapp-", "_", "glpat-", "sha256~", "sk-live", "aiza",
    "akia", "asia", "hooks.slack",
)  # fmt: skip
_SPEC_STEMS = ("command", "exec", "stat ", "args", "cmd=", "value")
_LABEL_STEMS = ("author", "pass", "pwd", "secret", "token", "credent", "key")
_LABELLED = re.compile(_VALUE)

_ERROR_WORDS = """
    a access already an and argument asn1 authentication bad can cannot connect connection context could
    couldn deadline denied dial does empty environment eof error expired failed failure file flag forbidden
    get has http i/o illegal incorrect input/output internal invalid is jwt lookup malformed missing must net
    no not oauth2 open option or parameter parse permission post put read refused request required requires
    rpc server service should signature status such the timed timeout tls token too unable unauthorized
    unavailable unbound unexpected unknown unsupported value was x509
"""
_ERROR = re.compile(rf"(?i:{'|'.join(_ERROR_WORDS.split())})(?:'t|/http)?(?:[.,:;)]?(?:\s|$))")
_HTTP_STATUS = re.compile(r"[45]\d\d [A-Z][a-z]")
_NO_VALUE = re.compile(
    r"""(?i:true|false|null|nil|none|yes|no|<nil>|\[masked\]|(?:\\*["']){2}|["']?[^\w\s]["']?)[,;.)}]*(?:\s|$)"""
)
_OBJECT = re.compile(r"""(?:[a-z]+ )?\\*["'][a-z\d./-]+\\*["'] (?:not found|is forbidden|already exists)""")
_OBJECT_NAME = re.compile(r"""["']?[a-z][a-z\d-]*/[a-z][a-z\d.-]*["']?(?:[,:\s]|$)""")
_FAILURE = re.compile(
    r"(?i)\b(?:(?:failed|unable) to|cannot|can't|could ?n[o']t|error) (?:(?!with |using )[\w-]+ ){1,5}$"
)
_PROSE = re.compile(r"[A-Za-z][a-z]{1,13}(?::| [a-z\"])|(?:[A-Z][a-z]+){2,6}: ")
# `system:serviceaccount:vault-token:default` and `example.com/get-token:1.2`
_INSIDE_A_NAME = re.compile(r"(?:serviceaccounts?:|[a-z\d]\.[a-z]+/(?:[\w.-]+/)*)[a-z\d-]*$")
# `http://token:8080`, where a user's name and password could stand as well
_INSIDE_A_HOST = re.compile(r"(?:://|\blookup |\btcp )[a-z\d.-]*$")
_PORT = re.compile(r"\d{1,5}\b(?!\S*@)")
# `Job refresh-token: why` and `image "get-token:1.2"`. Not a Secret's name, which its value may follow.
_ENDS_A_NAME = re.compile(
    r"\b(?:(?:Pod|Container|Deployment|StatefulSet|DaemonSet|ReplicaSet|Job|CronJob) [a-z\d./-]+[/-]"
    r'|(?i:pod|container|image) \\*"[a-z\d.:/-]*)$'
)


def mask(text: str) -> str:
    if not text:
        return text
    folded = text.casefold()
    specs = _QUOTED_SPECS if any(stem in folded for stem in _SPEC_STEMS) else ()
    credentials = _CREDENTIALS if any(stem in folded for stem in _CREDENTIAL_STEMS) else ()
    for pattern in (*specs, *credentials):
        text = pattern.sub(_masked_match, text)
    if any(stem in folded for stem in _LABEL_STEMS):
        for label in _LABELS:
            text = _masked_after(label, text)
    return text


def _masked_match(found: re.Match[str]) -> str:
    return found[1] + MASK


def _masked_after(label: re.Pattern[str], text: str) -> str:
    kept, position = [], 0
    for found in label.finditer(text):
        if found.start() < position or _is_ordinary(found):
            continue
        if value := _LABELLED.match(text, found.end()):
            kept += [text[position : found.end()], MASK]
            position = value.end()
    return "".join([*kept, text[position:]])


def _is_ordinary(label: re.Match[str]) -> bool:
    """When in doubt it is a credential: only what is known to be something else stays."""
    text, word = label.string, label[0].lower()
    before = text[max(0, label.start() - 100) : label.start()]
    after = text[label.end() : label.end() + 300]
    if _NO_VALUE.match(after) or (":" in word and _ENDS_A_NAME.search(before)):
        return True
    if word.startswith("secret") and not before[-1:].strip() and _OBJECT_NAME.match(after):
        return word.rstrip(" :=") == "secret"
    if word.endswith(":"):
        return bool(_INSIDE_A_NAME.search(before) or (_INSIDE_A_HOST.search(before) and _PORT.match(after)))
    if "=" in word or not word.endswith(" "):
        return False
    if _ERROR.match(after) or _HTTP_STATUS.match(after) or _OBJECT.match(after):
        return True
    # Go wraps errors as "failed to fetch token: why".
    return not word.startswith(("pass", "pwd")) and bool(_FAILURE.search(before) and _PROSE.match(after))
