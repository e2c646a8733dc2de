"""A title with its place, so that sixty workers that crash can be told apart."""

import re

from bot.model.refs import Ref

_NAME = r"[a-z0-9-]+"
_PLACE = re.compile(rf"^({_NAME}) · |(?<![\w.-])({_NAME})/|\b(?:in|[Nn]amespace) (?=({_NAME}))")


def placed(title: str, subject: Ref) -> str:
    """`shop · worker keeps crashing`. A title that already says where, or is about no namespace, stays as it is."""
    namespace = subject.namespace
    is_said = any(namespace in found.groups() for found in _PLACE.finditer(title))
    is_namesake = subject.name == namespace and namespace in title.split()
    return title if not namespace or is_said or is_namesake else f"{namespace} · {title}"
