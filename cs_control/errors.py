"""The two failures that users are shown as one message, without a traceback."""


class InputError(ValueError):
    """A file, setting or request cannot be used. Commands exit with status 2."""


class TaskError(RuntimeError):
    """The input was sound, but the robot or learner failed. Commands exit with status 1."""
