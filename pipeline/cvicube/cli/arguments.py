"""Checking arguments that several commands take, before any slow work starts."""

import re
from pathlib import Path


def must_be_new(path: Path) -> None:
    if path.exists():
        raise ValueError(f"{path} already exists; choose another name")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")


def values_of_k(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"\s*(\d+)\s*(?::|-|\.\.)\s*(\d+)\s*", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\s*\d+\s*(,\s*\d+\s*)*", text):
        raise ValueError(f"--k {text}: give a range such as 2:16, a list such as 2,3,5, or one number")
    return [int(number) for number in text.split(",")]
