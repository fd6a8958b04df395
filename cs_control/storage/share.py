"""The files that ship with the package."""

from pathlib import Path

from cs_control.errors import InputError


def shared_file(relative: str) -> Path:
    """Find a file of `config/` or `sim/` in a checkout, a pip prefix or a colcon install."""
    package = Path(__file__).resolve().parents[1]
    for root in (package.parent, *(parent / "share" / package.name for parent in package.parents)):
        if (root / relative).is_file():
            return root / relative
    raise InputError(f"{relative} is missing from this installation of cs_control")
