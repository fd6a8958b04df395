"""Settings wired into an arm and its simulator."""

from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.models.arm import Arm
from cs_control.models.chain import free_body
from cs_control.models.feed_forward import FeedForward
from cs_control.scenarios.config import ArmScenario
from cs_control.scenarios.dynamics import saved_dynamics
from cs_control.storage.arms import parse_description, read_description
from cs_control.storage.dynamics import fitted_values
from cs_control.world.solids import Solid, obstacle


def load_arm(settings: ArmScenario) -> Arm:
    """As the controller believes it to be, with what `dynamics:=` holds."""
    if settings.model:
        arm = Arm(read_description(settings.model), settings)
    elif settings.robot_description:
        arm = Arm(parse_description(settings.robot_description, "robot_description", Path.cwd()), settings)
    else:
        raise InputError("give the arm's MJCF or URDF as model:=FILE")
    if settings.push:
        free_body(arm.model, settings.push)
    if not (saved := saved_dynamics(settings)):
        return arm
    if saved.details.get("fingerprint") != arm.fingerprint:
        other, own = (
            f"{hand!r} moved by {', '.join(joints)}"
            for hand, joints in (
                (saved.details.get("hand"), saved.details.get("joints", ())),
                (arm.hand_name, arm.names),
            )
        )
        difference = "its links have other lengths" if other == own else f"this is {own}"
        raise InputError(f"{settings.dynamics} was fitted to another arm: {other}; {difference}")
    return arm.fitted(fitted_values(saved))


def feed_forward(settings: ArmScenario, arm: Arm) -> FeedForward | None:
    """A real arm must ask for it: `joint_trajectory_controller` refuses efforts unless it has that interface."""
    asked = settings.sim if settings.feed_forward is None else settings.feed_forward
    wanted = asked and settings.command == "joint_trajectory" and arm is not arm.described
    return FeedForward(arm) if wanted else None


def fixed_obstacles(settings: ArmScenario) -> list[Solid]:
    return [obstacle(row) for row in settings.obstacles or ()]


def start_positions(settings: ArmScenario, arm: Arm) -> np.ndarray:
    start = np.array(settings.start) if settings.start else arm.home
    if len(start) != len(arm.names):
        raise InputError(f"start needs a position for each of {', '.join(arm.names)}")
    for name, position, (lowest, highest) in zip(arm.names, start, arm.ranges, strict=True):
        if not lowest <= position <= highest:
            raise InputError(f"start puts {name} at {position}, outside its range from {lowest:.4g} to {highest:.4g}")
    return start
