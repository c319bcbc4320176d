"""The lines of a text, kept as places in it, so that a million of them need not become a million strings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_letters, digits
from typing import TextIO, overload

import numpy as np
from numpy.typing import ArrayLike

from cvicube.core.arrays import Bools, Ints

# A lone "" is not filler: it is how CSV writers spell a missing value in a single column.
_FILLER = re.compile(r'(?!""$)[\s,;|"]*|```.*(?<!\d)')


@dataclass(frozen=True)
class Lines(Sequence[str]):
    """The lines of a file that hold something, and their numbers."""

    source: str
    utf8: bytearray
    starts: Ints
    stops: Ints  # where each line's newline is
    numbers: Ints

    @classmethod
    def of(cls, source: str, file: TextIO) -> "Lines":
        utf8, newlines = bytearray(), []
        while piece := (file.read(2**16) + file.readline()).encode():  # small pieces stay in the cache
            piece = piece if piece.endswith(b"\n") else piece + b"\n"
            newlines.append(len(utf8) + np.flatnonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            utf8 += piece
        edges = np.concatenate([[-1], *newlines])
        lines = cls(source, utf8, edges[:-1] + 1, edges[1:], np.arange(1, len(edges)))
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

    def where(self, keep: ArrayLike) -> "Lines":
        keep = np.asarray(keep, dtype=bool)
        return self if keep.all() else self[keep]

    def have(self, place: int, characters: str) -> Bools:
        """Whether each line has one of these ASCII characters as its byte at `place`, or as its last for -1."""
        at = self.stops - 1 if place == -1 else np.minimum(self.starts + place, self.stops)
        return np.isin(np.arange(256), list(characters.encode()))[np.frombuffer(self.utf8, np.uint8)[at]]

    def blocks(self, padding: str) -> Iterator[str]:
        """Yield the text, many lines at a time, without the padding at the end of any line."""
        last = self.have(-1, padding)
        last[:-1] |= np.diff(self.numbers) > 1
        last[::1000] = last[-1] = True
        runs = replace(self[last], starts=self.starts[np.roll(last, 1)])
        return (run.rstrip(padding) for run in runs)

    def error(self, position: int, cause: str) -> ValueError:
        return ValueError(f"{self.source}, line {self.numbers[position]}: {cause}")
