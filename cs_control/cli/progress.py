"""Notes and progress bars, which go to the standard error."""

import sys
from collections.abc import Callable, Iterable
from typing import Any


def say(text: str) -> None:
    print(text, file=sys.stderr)


def bar(what: str) -> Callable[[Iterable[Any], int], Iterable[Any]]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return lambda items, count: track(
        items, what, count, console=console, transient=True, disable=not console.is_terminal
    )
