"""How long loops let a caller show their progress."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps a loop of known length."""


def unwatched(items: Iterable[Any], _count: int) -> Iterable[Any]:
    return items
