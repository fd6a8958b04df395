"""A fitted model on disk: which robot it is of, its parameters with their intervals, and any learned residual."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cs_control.errors import InputError
from cs_control.storage.results import Result, load_result

KIND = "fitted model"


def load_dynamics(folder: Path, robot: str) -> Result:
    """`robot` is `car`, `planar` or `arm`."""
    result = load_result(folder, KIND)
    try:
        fitted_to, sound = result.details["robot"], all(map(math.isfinite, fitted_values(result).values()))
    except (KeyError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise InputError(f"the {KIND} in {folder} is damaged: it lacks its robot or a parameter's value")
    if not (result.details["parameters"] or result.arrays):
        raise InputError(f"{folder} holds no model, since its fit failed")
    if fitted_to != robot:
        raise InputError(f"{folder} was fitted to the {fitted_to} robot, and cannot be used for the {robot} robot")
    return result


def arm_identity(joints: Sequence[str], hand: str, fingerprint: str) -> dict[str, Any]:
    return {"joints": list(joints), "hand": hand, "fingerprint": fingerprint}


def fitted_values(result: Result) -> dict[str, float]:
    """Only those that the recording determined."""
    return {name: entry["value"] for name, entry in result.details["parameters"].items()}
