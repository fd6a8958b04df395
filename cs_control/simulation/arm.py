"""An arm among obstacles in MuJoCo, behind servos that follow a joint trajectory as ros2_control's do."""

from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from cs_control.models.arm import Arm
from cs_control.models.arm_scene import place_obstacles
from cs_control.models.payload import Payload, add_payload
from cs_control.models.servos import hold_others, with_servos
from cs_control.simulation.contacts import ContactCounter
from cs_control.world.reference import JointReference, holding
from cs_control.world.solids import Solid

PERIOD = 0.02  # s between observations
_TIMESTEP = 0.002
_NOTHING = Payload()


class ArmSimulator:
    """Touching the body named `pushed` does not count as a collision. The servos are not told of `payload`."""

    def __init__(
        self, arm: Arm, start: np.ndarray, delay: float = 0.0, pushed: str | None = None, payload: Payload = _NOTHING
    ) -> None:
        self._arm, self._delay = arm, delay
        spec = with_servos(arm, _TIMESTEP)
        self._unladen = spec.compile()
        add_payload(spec, self._unladen, arm.hand_name, payload)
        self.model = model = spec.compile() if payload.mass else self._unladen
        hold_others(arm, model)
        self.data, self._scratch = mujoco.MjData(model), mujoco.MjData(self._unladen)
        self.data.qpos = self._scratch.qpos = arm.held
        self.data.qpos[arm.qpos] = start
        self._stiffness, self._damping = -model.actuator_biasprm[:, 1:3].T
        self._harmless = model.geom_bodyid == (model.body(pushed).id if pushed else -1)
        self._reference, self._steps = holding(0.0, start), 0
        self._last_speeds = self.speeds
        self._efforts: np.ndarray | None = None
        self._in_flight: deque[tuple[float, JointReference, np.ndarray | None]] = deque()
        self.contacts = ContactCounter()

    @property
    def time(self) -> float:
        return self._steps * _TIMESTEP

    @property
    def positions(self) -> np.ndarray:
        return np.asarray(self.data.qpos[self._arm.qpos])

    @property
    def speeds(self) -> np.ndarray:
        return np.asarray(self.data.qvel[self._arm.dofs])

    @property
    def torques(self) -> np.ndarray:
        """In the last step. MuJoCo's figure is from before it, but an unsaturated servo damps the new speed."""
        torques = self.data.qfrc_actuator[self._arm.dofs]
        unsaturated = np.abs(torques) < self._arm.max_torque
        return np.asarray(torques - unsaturated * self._damping * (self.speeds - self._last_speeds))

    @property
    def commanded(self) -> np.ndarray:
        """The positions that the servos are following."""
        return self._reference.at(self.time)[0]

    def body_pose(self, name: str) -> np.ndarray:
        """Position and quaternion."""
        mujoco.mj_kinematics(self.model, self.data)
        return np.append(self.data.body(name).xpos, self.data.body(name).xquat)

    def set_obstacles(self, obstacles: Sequence[Solid]) -> None:
        place_obstacles(self.data, obstacles)

    def target(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """The positions and speeds that the newest command asks for."""
        return (self._in_flight[-1][1] if self._in_flight else self._reference).at(time)[:2]

    def send(self, reference: JointReference, efforts: np.ndarray | None = None) -> None:
        """`efforts` has a row for each point, and is added to the servos' own torque, within their limits."""
        if all(
            np.isfinite(part).all() for part in (reference.positions, reference.speeds, efforts) if part is not None
        ):
            self._in_flight.append((self.time + self._delay, reference, efforts))

    def send_positions(self, positions: np.ndarray) -> None:
        """A streamed target, which the drive reaches over one period."""
        now = self.time + self._delay
        start, _ = self.target(now)
        speeds = np.tile((positions - start) / PERIOD, (2, 1))
        self.send(JointReference(np.array([now, now + PERIOD + 1e-9]), np.array([start, positions]), speeds))

    def step(self) -> None:
        """Advance by `PERIOD`."""
        moving = self._arm.moving
        for _ in range(round(PERIOD / _TIMESTEP)):
            while self._in_flight and self._in_flight[0][0] <= self.time + 1e-9:
                _, self._reference, self._efforts = self._in_flight.popleft()
            self.data.ctrl = self._servo_targets(*self._reference.at(self.time))
            if self._efforts is not None:
                added = [np.interp(self.time, self._reference.times, column) for column in self._efforts.T]
                self.data.ctrl += added / self._stiffness
            self._last_speeds = self.speeds
            mujoco.mj_step(self.model, self.data)
            self._steps += 1
            for pair in self.data.contact.geom[self.data.contact.dist < 0] if self.data.ncon else ():
                if moving[pair].any() and not self._harmless[pair].any():
                    self.contacts.touch(frozenset(self.model.geom_bodyid[pair].tolist()), self.time)

    def _servo_targets(self, positions: np.ndarray, speeds: np.ndarray, accelerations: np.ndarray) -> np.ndarray:
        """A real arm's drives feed speed and torque forward. MuJoCo's servo takes only a position, so it is offset."""
        arm, model, data = self._arm, self._unladen, self._scratch
        data.qpos[arm.qpos], data.qvel[arm.dofs], data.qacc[arm.dofs] = positions, speeds, accelerations
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_passive):
            stage(model, data)
        mujoco.mj_rne(model, data, 1, data.qfrc_inverse)
        torques = (data.qfrc_inverse + model.dof_armature * data.qacc - data.qfrc_passive)[arm.dofs]
        # The servo's damping acts on the speed at the end of the step.
        return np.asarray(
            positions + (self._damping * (speeds + _TIMESTEP * accelerations) + torques) / self._stiffness
        )
