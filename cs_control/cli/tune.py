def tune() -> None:
    """Fit weights."""
