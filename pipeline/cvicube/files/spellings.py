"""Labels and categories that are one name spelt in two ways."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from unicodedata import normalize

from cvicube.files import roles
from cvicube.files.sheet import count

_TRIMMINGS = re.compile(r"(?<=[^\W\d])[\s_.-]+(?=\w)|[\s.,;]+$|^\s+|[\u0300-\u036f]")  # spaces, stops and accents


def check_spellings(sizes: Mapping[Any, int], place: Callable[[str], str]) -> None:
    """Refuse names that look like two spellings of one, as each would be a group."""
    seen: dict[str, Any] = {}
    for label, size in sorted(sizes.items(), key=lambda item: -item[1]):
        key = _TRIMMINGS.sub("", normalize("NFKD", str(label).casefold()))
        other = seen.setdefault(key, label)
        if other != label and len(key) <= 2 and 10 * size > sizes[other] and _shape(label) != _shape(other):
            continue  # A and a, or AA and Aa, may well be two classes
        if other == label and size == 1 and len(sizes) <= roles.MOST_CATEGORIES:
            other = next((one for one in sizes if sizes[one] >= 10 and _is_slip(str(label), str(one))), label)
        if other != label:
            both = f"{label!r} ({count(size, 'point')}) and {other!r} ({count(sizes[other], 'point')})"
            fix = "make them the same or, if they are two groups, more different"
            raise ValueError(f"{place(label)}: {both} look like one name spelt two ways; {fix}")


def _shape(label: object) -> str:
    return normalize("NFKC", str(label)).strip()


def _is_slip(typed: str, meant: str) -> bool:
    """Whether a word has one letter too many, too few, wrong, or out of place. `ALL` is no slip for `AML`."""
    if typed[:1] != meant[:1] or not all(re.fullmatch(r"[^\W\d][a-z]{2,}", word) for word in (typed, meant)):
        return False
    short, long = sorted([typed, meant], key=len)
    dropped = (long[:i] + long[i + 1 :] for i in range(len(long)))
    swapped = (long[:i] + long[i + 1] + long[i] + long[i + 2 :] for i in range(len(long) - 1))
    mistyped = (long[:i] + short[i] + long[i + 1 :] for i in range(len(short) - 1))  # the last may number the groups
    return short in {*dropped, *swapped, *mistyped}
