"""Whether one name was meant to be another. An alert rests on it, so it errs towards no."""

import re

_KIND_SUFFIX = re.compile(r"[-_]?(?:service|svc)$|-(?:headless|hl|lb|nodeport|deployment|deploy|app|pod)$")
_SHORTEST_WITH_TYPO = 5


def same_stem(one: str, other: str) -> bool:
    """`cart-svc` and `cart-deployment`."""
    return bool(_stem(one)) and _stem(one) == _stem(other)


def is_slip(one: str, other: str) -> bool:
    """They differ in case, in separators, or by one letter. Another digit makes another thing."""
    one, other = _plain(one), _plain(other)
    if one == other:
        return True
    if max(len(one), len(other)) < _SHORTEST_WITH_TYPO:
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    swapped = len(one) == 2 and one == other[::-1]
    return (one + other).isalpha() and (swapped or max(len(one), len(other)) == 1)


def is_near(one: str, other: str) -> bool:
    # Zones and colours are told apart by a word of one or two letters.
    siblings = one.rpartition("-")[0] == other.rpartition("-")[0] and len(one.rpartition("-")[2]) <= 2
    return same_stem(one, other) or (is_slip(one, other) and not siblings)


def _stem(name: str) -> str:
    return _plain(_KIND_SUFFIX.sub("", name))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())
