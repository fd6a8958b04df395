def identify() -> None:
    """Fit a model to a recording."""
