"""Slow work that a pilot hands off."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from cs_control.errors import InputError, TaskError

Submit = Callable[[Callable[[], Any]], Future]


def inline(job: Callable[[], Any]) -> Future:
    """A `Submit` that does the job at once, which makes a run repeatable."""
    future: Future = Future()
    try:
        future.set_result(job())
    except (InputError, TaskError) as error:
        future.set_exception(error)
    return future
