"""Notes and progress bars, which go to the standard error."""

import sys

from cs_control.progress import Progress


def say(text: str) -> None:
    print(text, file=sys.stderr)


def bar(what: str) -> Progress:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return lambda items, count: track(
        items, what, count, console=console, transient=True, disable=not console.is_terminal
    )
