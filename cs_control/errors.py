"""The two failures that users are shown as one message, without a traceback."""

import sys
from collections.abc import Callable


class InputError(ValueError):
    """A file, setting or request cannot be used. Commands exit with status 2."""


class TaskError(RuntimeError):
    """The input was sound, but the robot or learner failed. Commands exit with status 1."""


def report_failures(job: Callable[[], object]) -> int:
    """Run `job`, print what stopped it, and return the exit status."""
    try:
        job()
    except (InputError, TaskError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, TaskError) else 2
    return 0
