"""Takes withheld values out of the logs and messages that repeat them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from bot.cluster.captures.format import Json
from bot.cluster.captures.stand_ins import WORD, StandIns
from bot.model.checks import LogLine
from bot.model.masking import MASK, SECRET_NAME, mask

_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?!.*-----END)")
# A log's tail can begin in the middle of a key.
_KEY_LINE = re.compile(r"\s*(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[A-Za-z\d+/]{60,}={0,2}\s*")
_KEY_GOES_ON = re.compile(r"[A-Za-z\d+/]+={0,2}\s*$")
_PLAIN_WORD = re.compile(rf"(?:{SECRET_NAME.pattern}|password|disabled|enabled|required)s?", re.IGNORECASE)
_RUN_BY_KUBELET = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle")
_KUBELETS_WORDS = re.compile(r"probe (?:failed|errored|warning)|exited with \d+")


class Quotations:
    """Made once every object is concealed, when all the withheld values are known."""

    def __init__(self, stand_ins: StandIns, names: Collection[str]) -> None:
        public = {*names, *stand_ins.hosts}
        secrets = {each for each in stand_ins.secrets - public if not _PLAIN_WORD.fullmatch(each)}
        self._words = (stand_ins.tokens | {each for each in secrets if WORD.fullmatch(each)}) - public
        self._phrases = sorted(secrets - self._words, key=len, reverse=True)

    def text(self, text: str) -> str:
        for phrase in self._phrases:
            text = text.replace(phrase, MASK)
        return WORD.sub(lambda word: MASK if word[0].rstrip(".!") in self._words else word[0], text)

    def everywhere(self, value: Any) -> Any:
        return _in_prose(value, self.text)

    def log(self, lines: Iterable[LogLine]) -> Iterator[str]:
        in_key = False
        for line in lines:
            in_key = in_key and "-----END" not in line.text and bool(_KEY_GOES_ON.search(line.text))
            text = MASK if in_key or _KEY_LINE.fullmatch(line.text) else self.text(mask(line.text))
            in_key = in_key or bool(_KEY_BEGINS.search(line.text))
            yield f"{line.time.isoformat()} {text}" if line.time else text


def probe_arguments(pod: Json, concealed: Json) -> dict[str, str]:
    """The withheld words of a pod's probes and hooks, each with its stand-in."""
    found: dict[str, str] = {}
    for plain, shown in zip(_commands(pod.get("spec")), _commands(concealed.get("spec")), strict=True):
        for word, stand_in in list(zip(plain.split(), shown.split(), strict=False))[1:]:
            pieces = {*WORD.findall(word), *(WORD.findall(word[2:]) if re.match(r"-\w", word) else ())}
            marks = re.findall(r"\[masked_\d+\]", stand_in) or [MASK]
            found |= {piece: marks[-1] for piece in pieces - set(WORD.findall(stand_in)) if len(piece) > 2}
    return found


def without_arguments(document: Json, arguments: dict[str, str]) -> Json:
    """A failing probe or hook often repeats its arguments, however short and plain they are."""

    def stand_in(word: re.Match[str]) -> str:
        return arguments.get(word[0]) or arguments.get(word[0].strip("-.!"), word[0])

    def cleared(message: str) -> str:
        start = _KUBELETS_WORDS.search(message)
        return message[: start.end()] + WORD.sub(stand_in, message[start.end() :]) if start else message

    return dict(_in_prose(document, cleared)) if arguments else document


def _in_prose(value: Any, change: Callable[[str], str], key: str = "") -> Any:
    """Names, images and the like are no quotations, and objects are linked by them."""
    if isinstance(value, dict):
        return {name: _in_prose(item, change, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_in_prose(item, change, key) for item in value]
    return change(value) if isinstance(value, str) and (" " in value or key == "message") else value


def _commands(value: Any, inside: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _commands(item, inside)
    elif isinstance(value, dict):
        for key, item in value.items():
            if inside and key == "command" and isinstance(item, list):
                yield " ".join(map(str, item))
            else:
                yield from _commands(item, inside or key in _RUN_BY_KUBELET)
