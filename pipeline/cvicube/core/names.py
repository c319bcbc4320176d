"""Looking things up by the names that users type."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

T = TypeVar("T")


def some(items: Iterable[object], most: int = 8, separator: str = ", ") -> str:
    """List the first few items."""
    every: Any = items if hasattr(items, "get_loc") else list(items)  # a pandas Index may be long
    return separator.join(map(str, every[:most])) + f" and {len(every) - most:,} more" * (len(every) > most)


def unknown(kind: str, name: object, valid: Iterable[str]) -> ValueError:
    """Return the error for a misspelt name, with the nearest valid ones."""
    names = list(valid)
    close = get_close_matches(str(name).lower(), names, n=4, cutoff=0.6) or get_close_matches(str(name), names)
    if not names:
        return ValueError(f"unknown {kind} {name!r}; there are none")
    if close:
        return ValueError(f"unknown {kind} {name!r}; did you mean {' or '.join(map(repr, close))}?")
    return ValueError(f"unknown {kind} {name!r}; choose from {', '.join(names[:20])}{', ...' * (len(names) > 20)}")


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    """Return the entry of that name, whatever its letter case."""
    if name in table:
        return table[name]
    for key, entry in table.items():
        if key.lower() == str(name).strip().lower():
            return entry
    raise unknown(kind, name, table)


def one_of(kind: str, name: str, valid: Iterable[T]) -> T:
    """Return the valid spelling of a name, whatever its letter case."""
    return look_up(kind, name, {str(one): one for one in valid})
