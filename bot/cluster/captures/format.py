"""A capture's file: a header, the objects as in any dump, and last the answers to the checks."""

from typing import Any

import msgspec
from msgspec import Struct

from bot.cluster.state import Sight
from bot.errors import UserError
from bot.model import checks
from bot.model.objects.meta import Time
from bot.model.refs import Resource

Json = dict[str, Any]

API_VERSION = "svcat-bot/v1"  # the format's version: fields may be added under it, and none may change
HEADER, ANSWERS = "Capture", "CapturedAnswers"
FIRST_LINE = "# A capture by svcat-bot."
PREAMBLE = f"""\
{FIRST_LINE} Replay it with `svcat-bot diagnose FILE`.
# Masking is best effort, and names, labels, images and addresses stay: read it before you share it.
# [masked_N] stands for a withheld value. Equal numbers are equal values.
"""
# The answers that are plain structs. The others hold objects or log lines.
PLAIN_ANSWERS: dict[type[checks.Check], Any] = {
    checks.ApiProbe: checks.ApiAnswer,
    checks.ListProbe: checks.ListAnswer,
    checks.AccessReview: bool,
    checks.DiscoveryCheck: checks.Discovery,
}


class CapturedKind(Struct, rename="camel", omit_defaults=True):
    sight: Sight
    served_as: Resource | None = None  # for a custom kind, and one that is not served where it is declared


class Header(Struct, rename="camel", omit_defaults=True):
    cluster: str
    time: Time
    namespaces: tuple[str, ...] = ()  # what the diagnosis was narrowed to
    emptied_except: tuple[str, ...] = ()  # if any, the other namespaces were seen, and are left out
    written_by: str = ""
    kinds: dict[str, CapturedKind] = {}
    unread: dict[str, str] = {}  # custom kinds that were not listed -> why


class Answer(Struct, omit_defaults=True):
    """An object in `answer` is written out, or named where the capture already holds it."""

    check: str
    asked: Json = {}
    answer: Any = None
    unknown: str = ""


class Answers(Struct):
    answers: list[Answer] = []


def question(check: checks.Check) -> Json:
    """Without its stamp, which only tells a running bot when to ask again."""
    fields = {name: getattr(check, name) for name in check.__struct_fields__ if name != "stamp"}
    if isinstance(check, checks.Peek):
        fields["kind"] = check.kind.id
    return {name: value for name, value in plain(fields).items() if value}


def answer_key(check: str, asked: Json) -> tuple[str, bytes]:
    return check, msgspec.json.encode({name: value for name, value in asked.items() if value}, order="sorted")


def plain(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, order="deterministic"))


def is_capture_part(document: Json) -> bool:
    own = str(document.get("apiVersion")).startswith("svcat-bot/")
    return own and document.get("kind") in (HEADER, ANSWERS)


def read_part(document: Json) -> Header | Answers:
    if document["apiVersion"] != API_VERSION:
        raise UserError(
            f"The capture has the format {document['apiVersion']}, and this release reads {API_VERSION}. "
            "Use the release that wrote it, or a later one."
        )
    try:
        if document["kind"] == HEADER:
            return msgspec.convert(document, Header)
        return msgspec.convert(document, Answers)
    except msgspec.ValidationError as error:
        raise UserError(f"The capture's {document['kind']} document is malformed: {error}.") from error
