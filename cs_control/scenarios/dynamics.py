"""What `dynamics:=` tells the controller about its robot."""

from typing import TypeVar

from cs_control.scenarios.config import Scenario, Wheeled
from cs_control.storage.dynamics import fitted_values, load_dynamics
from cs_control.storage.results import Result

Robot = TypeVar("Robot", bound=Wheeled)


def saved_dynamics(settings: Scenario) -> Result | None:
    """Arrays whose names begin `ensemble.` are a learned residual. Raises `InputError` for another robot's folder."""
    return load_dynamics(settings.dynamics, settings.name) if settings.dynamics else None


def believed(settings: Robot) -> Robot:
    """With the fitted parameters in place of the given ones. The simulator must not be given these."""
    saved = saved_dynamics(settings)
    return settings.model_copy(update=fitted_values(saved)) if saved else settings
