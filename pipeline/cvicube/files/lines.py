"""The lines of a text, kept as places in it, so that a million of them need not become a million strings."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from string import ascii_letters, digits
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from cvicube.core.arrays import Bools, Ints

# A lone "" is not filler: it is how CSV writers spell a missing value in a single column.
_FILLER = re.compile(r'(?!""$)[\s,;|"]*|```.*(?<!\d)')
_PIECE = 2**17  # bytes that stay in the cache


@dataclass(frozen=True)
class Lines(Sequence[str]):
    """The lines of a file that hold something, and their numbers."""

    source: str
    utf8: bytes
    starts: Ints
    stops: Ints  # where each line's end is
    numbers: Ints

    @classmethod
    def decoded(cls, source: str, content: bytes, encoding: str | None) -> "Lines":
        """Take a file's bytes. `encoding` is for those that are not UTF-8, as data and labels may differ in it."""
        if content.isascii() and b"\0" not in content[:100]:
            return cls.of(source, content)
        for name in ["utf-8", *filter(None, [encoding])]:
            try:
                text = content.decode(name)
            except LookupError:
                raise ValueError(f"unknown encoding {name!r}; give one such as cp1252, latin-1 or utf-16") from None
            except UnicodeDecodeError as error:
                at = error.start
            else:
                if (at := text.find("\0", 0, 10_000)) < 0:
                    return cls.of(source, text.removeprefix("\ufeff").encode())
        raise _not_text(source, content, at, encoding)

    @classmethod
    def of(cls, source: str, utf8: bytes) -> "Lines":
        if not utf8.endswith(b"\n"):
            utf8 += b"\r\n" if b"\r\n" in utf8[:_PIECE] else b"\n"
        newlines, returns = _places(utf8, b"\n"), _places(utf8, b"\r")
        if len(returns) and not np.array_equal(returns + 1, newlines):  # the usual ends of Windows need no copy
            return cls.of(source, utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        starts, stops = np.append(0, newlines[:-1] + 1), returns if len(returns) else newlines
        lines = cls(source, utf8, starts, stops, np.arange(1, len(starts) + 1))
        filler = ~lines.have(-1, digits)
        for place in (0, 1):  # a glance clears most lines
            filler[filler] = ~lines.where(filler).have(place, ascii_letters + digits)
        filler[filler] = [bool(_FILLER.fullmatch(line)) for line in lines.where(filler)]
        if filler.all():
            raise ValueError(f"{source} is empty")
        return lines.where(~filler)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return (self.utf8[start:stop].decode() for start, stop in zip(self.starts.data, self.stops.data, strict=True))

    @overload
    def __getitem__(self, part: int) -> str: ...
    @overload
    def __getitem__(self, part: slice | Bools) -> "Lines": ...
    def __getitem__(self, part: int | slice | Bools) -> "str | Lines":
        if isinstance(part, slice | np.ndarray):
            return replace(self, starts=self.starts[part], stops=self.stops[part], numbers=self.numbers[part])
        return self.utf8[self.starts[part] : self.stops[part]].decode()

    def rewritten(self, lines: list[str]) -> "Lines":
        """Return other text under the same line numbers."""
        encoded = [line.encode() + b"\n" for line in lines]
        edges = np.cumsum([0, *map(len, encoded)])
        return replace(self, utf8=b"".join(encoded), starts=edges[:-1], stops=edges[1:] - 1)

    def where(self, keep: ArrayLike) -> "Lines":
        keep = np.asarray(keep, dtype=bool)
        return self if keep.all() else self[keep]

    def have(self, place: int, characters: str) -> Bools:
        """Whether each line has one of these ASCII characters as its byte at `place`, or as its last for -1."""
        at = self.stops - 1 if place == -1 else np.minimum(self.starts + place, self.stops) if place else self.starts
        wanted = np.zeros(256, bool)
        wanted[list(characters.encode())] = True
        return wanted.take(np.frombuffer(self.utf8, np.uint8).take(at))

    def start_with(self, prefix: str) -> Bools:
        """Whether each line begins with these ASCII characters."""
        found = self.have(0, prefix[0])
        for place, character in enumerate(prefix[1:], 1):
            found[found] = self[found].have(place, character)
        return found

    def stream(self, first: str, padding: str) -> io.RawIOBase:
        """Return a file of these lines below another, without the padding at their ends. No whole copy is made."""
        step = 4 * _PIECE * len(self) // len(self.utf8) + 1
        pieces = (self[at : at + step]._joined(padding) for at in range(0, len(self), step))
        return _Stream(chain([first.encode() + b"\n"], pieces))

    def _joined(self, padding: str) -> bytes:
        last = self.have(-1, padding)  # of a run of lines that can be taken as they stand
        last[:-1] |= np.diff(self.numbers) > 1
        last[-1] = True
        runs = zip(self.starts[np.append(True, last[:-1])].data, self.stops[last].data, strict=True)
        return b"\n".join([*(self.utf8[start:stop].rstrip(padding.encode()) for start, stop in runs), b""])

    def error(self, position: int, cause: str) -> ValueError:
        return ValueError(f"{self.source}, line {self.numbers[position]}: {cause}")


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._piece.readinto(buffer):
            return size
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)


def _places(text: bytes, character: bytes) -> Ints:
    codes = np.frombuffer(text, np.uint8)
    pieces = range(0, len(codes), _PIECE) if character in text else ()
    return np.concatenate(
        [np.arange(0), *(at + np.flatnonzero(codes[at : at + _PIECE] == character[0]) for at in pieces)]
    )


def _not_text(source: str, content: bytes, at: int, encoding: str | None) -> ValueError:
    line = content.count(b"\n", 0, at) + 1
    likely = '`encoding="utf-16"`' if b"\0" in content[:100] else '`encoding="cp1252"` for Excel on Windows'
    cause = f"the text is not {encoding or 'UTF-8'} (byte 0x{content[at]:02x})"
    return ValueError(f"{source}, line {line}: {cause}; name its encoding, such as {likely}, or save it as UTF-8")
