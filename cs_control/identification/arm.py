"""An arm's payload and joint damping, from the torques that its motion took.

Torque is linear in a link's inertial parameters and in damping. The same low-pass filter is applied to both sides of
that equation, so noisy positions can be differentiated twice.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace

import casadi as ca
import mujoco
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from cs_control.errors import InputError
from cs_control.identification import findings
from cs_control.identification.findings import Findings, Trace
from cs_control.identification.fitting import Parameter, Values, fit
from cs_control.identification.recordings import ArmRun
from cs_control.models.arm import Arm
from cs_control.models.payload import CENTRE, joint_torques, payload_of
from cs_control.models.servos import hold_others, servo_gains, with_servos
from cs_control.progress import Progress, unwatched

_SMOOTHING = 0.04  # s, the standard deviation of the filter
_STILL = 0.03  # rad/s or m/s; a joint's speeds below this are mostly noise
_AHEAD, _SUBSTEPS, _MOST_STARTS = 0.2, 10, 100  # s, MuJoCo's steps to a sample, and held-out predictions
_UNEXPLAINED = 0.25  # of a joint's torque
_SHIFT = "shift"  # Torques and commands are seldom stamped in step with the positions. It is fitted, and not kept.


def parameters(arm: Arm) -> list[Parameter]:
    dampings = zip(arm.names, arm.periodic, arm.model.dof_damping[arm.dofs].tolist(), strict=True)
    return [
        Parameter("payload", "kg", 0, 0, 1000, 0.1),
        *(Parameter(name, "m", 0, -1, 1, 0.02) for name in CENTRE),
        *(
            Parameter(f"damping.{name}", "N m s/rad" if turns else "N s/m", own, 0, np.inf, 0.25)
            for name, turns, own in dampings
        ),
    ]


def fit_arm(arm: Arm, runs: Sequence[ArmRun], names: Sequence[str] = (), progress: Progress = unwatched) -> Findings:
    wanted, regressor = findings.chosen(parameters(arm), names), _regressor(arm)
    for name, (lowest, highest), seen in zip(
        arm.names, arm.ranges, np.vstack([run.positions for run in runs]).T, strict=True
    ):
        if seen.min() < lowest - 1 or seen.max() > highest + 1:
            raise InputError(
                f"{name} goes from {seen.min():.3g} to {seen.max():.3g}, far outside its range; is it in radians?"
            )
    balances = [_Balance(arm, run, regressor) for run in runs]
    blocks = findings.numbered_blocks([np.abs(one.speeds[one.training]).sum(axis=1) for one in balances], runs[0].dt)

    def errors(values: Values) -> np.ndarray:
        return np.vstack([(one.needed(values) - one.given(values[_SHIFT]))[one.training] for one in balances])

    shift = Parameter(_SHIFT, "s", 0, -0.1, 0.5, 0.002, np.arange(0, 0.5, 0.02).tolist())
    # To a stiff servo, a millisecond's error in the commands' timing looks like several times a joint's damping.
    felt = all(run.efforts is not None for run in runs)
    free = [parameter for parameter in wanted if felt or not parameter.name.startswith("damping")]
    if not free or ("payload" not in (one.name for one in free) and free[0].name in CENTRE):
        raise InputError("a centre can be fitted only with the payload, and damping only from a recording with efforts")
    *estimates, timing = fit([*free, shift], errors, blocks, 0.01, progress)
    if free[1:] and free[0].name == "payload" and not estimates[0].determined:
        # It may be known once the others are taken to be nominal, and a centre means nothing without it.
        *estimates, timing = fit([free[0], shift], errors, blocks, 0.01, progress)
    estimates = findings.completed(wanted, estimates)
    values = findings.determined(estimates)

    ahead = runs[0].dt * np.arange(round(_AHEAD / runs[0].dt) + 1)
    before, after = (_held_out(model, balances, timing.value, ahead) for model in (arm, arm.fitted(values)))
    shown = max(balances, key=lambda balance: len(balance.rows))
    times, cut = shown.times[shown.rows], shown.times[shown.cut]
    given, nominal, fitted = (
        torques[shown.rows] for torques in (shown.given(timing.value), shown.needed({}), shown.needed(values))
    )
    traces = [
        Trace(
            f"{arm.names[k]}, {'N m' if arm.periodic[k] else 'N'}", times, given[:, k], nominal[:, k], fitted[:, k], cut
        )
        for k in np.argsort(-np.abs(given - nominal).mean(axis=0))[:2]
    ]
    return Findings(estimates, ahead, before, after, traces, _UNEXPLAINED)


def _regressor(arm: Arm) -> ca.Function:
    """A motion's torques, and their slopes in the mass, first moment and inertia that are added to the hand's link."""
    motion, added = [ca.SX.sym(name, len(arm.joints)) for name in "qva"], ca.SX.sym("added", 13)
    tree, link = copy.copy(arm.tree), arm.tree.links[arm.hand.link]
    tree.links = list(tree.links)
    tree.links[arm.hand.link] = replace(
        link,
        mass=added[0] + link.mass,
        moment=added[1:4] + link.moment,
        inertia=added[4:].reshape((3, 3)) + link.inertia,
    )
    torques = joint_torques(tree, *motion)
    both = ca.substitute(ca.horzcat(torques, ca.jacobian(torques, added)), added, ca.SX.zeros(13))
    return ca.Function("regressor", motion, [ca.densify(ca.vec(both.T))])


class _Balance:
    """Both sides of the equation of motion, filtered, at each sample of a run."""

    def __init__(self, arm: Arm, run: ArmRun, regressor: ca.Function) -> None:
        self._arm, self.dt, self.times = arm, run.dt, run.times - run.times[0]
        self.positions, self.speeds, terms = self._motion(run.positions, regressor)
        self._nominal, self._slopes = terms[..., 0], np.ascontiguousarray(terms[..., 1:])
        if run.efforts is not None:
            driven, self._opposed = self._smooth(run.efforts), np.zeros(1)
        else:
            # The servos are taken to be the simulator's: the model's gains, and the model's torque fed forward.
            assert run.commands is not None
            stiffness, damping = np.array([servo_gains(arm, joint) for joint in arm.joints]).T
            positions, speeds, terms = self._motion(run.commands, regressor)
            driven = stiffness * positions + damping * speeds + terms[..., 0]
            self._opposed = stiffness * self.positions + damping * self.speeds
        self._driven = CubicSpline(self.times, driven)
        edge = round(4 * _SMOOTHING / run.dt) + 1
        self.rows = np.arange(edge, len(self.times) - edge)
        self.cut = edge + findings.held_out_from(np.abs(self.speeds[self.rows]).sum(axis=1))
        self.training = np.arange(edge, self.cut)
        self._damped = self.speeds * (np.sqrt(np.mean(self.speeds[self.training] ** 2, axis=0)) > _STILL)

    def given(self, shift: float) -> np.ndarray:
        return np.asarray(self._driven(np.clip(self.times - shift, 0, self.times[-1])) - self._opposed)

    def needed(self, values: Values) -> np.ndarray:
        arm, (mass, centre) = self._arm, payload_of(values)
        place = arm.hand.position + arm.hand.rotation @ centre
        added = mass * np.concatenate([[1], place, (place @ place * np.eye(3) - np.outer(place, place)).ravel()])
        damping = arm.dampings(values) - arm.dampings({})
        return np.asarray(self._nominal + self._slopes @ added + damping * self._damped)

    def _smooth(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(gaussian_filter1d(rows, _SMOOTHING / self.dt, axis=0, mode="nearest"))

    def _motion(self, measured: np.ndarray, regressor: ca.Function) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        positions = self._smooth(measured)
        speeds = np.gradient(positions, self.dt, axis=0)
        accelerations = np.pad(np.diff(positions, 2, axis=0), ((1, 1), (0, 0))) / self.dt**2
        terms = regressor.map(len(positions))(positions.T, speeds.T, accelerations.T).full()
        return positions, speeds, terms.T.reshape(*positions.shape, -1)


def _held_out(arm: Arm, balances: Sequence[_Balance], shift: float, ahead: np.ndarray) -> np.ndarray:
    """The hand's error when MuJoCo is given the held-out torques, with no feedback."""
    model, squares = with_servos(arm, 1.0).compile(), []
    hold_others(arm, model)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION | mujoco.mjtDisableBit.mjDSBL_CONTACT
    data, scratch = mujoco.MjData(model), arm.new_data()
    for balance in balances:
        model.opt.timestep, spans = balance.dt / _SUBSTEPS, np.rint(ahead / balance.dt).astype(int)
        last = min(max(balance.cut, balance.rows[-1] - spans[-1]), len(balance.times) - spans[-1] - 1)
        starts, torques = np.arange(min(balance.cut, last), last + 1), balance.given(shift)
        for start in starts[:: 1 + len(starts) * len(balances) // _MOST_STARTS]:
            mujoco.mj_resetData(model, data)
            data.qpos = arm.held
            data.qpos[arm.qpos], data.qvel[arm.dofs] = balance.positions[start], balance.speeds[start]
            path = [data.qpos[arm.qpos]]
            for row in range(start, start + spans[-1]):
                data.qfrc_applied[arm.dofs] = (torques[row] + torques[row + 1]) / 2
                mujoco.mj_step(model, data, _SUBSTEPS)
                path.append(data.qpos[arm.qpos])
            miss = arm.hand_path(np.array(path)[spans], scratch) - arm.hand_path(
                balance.positions[start + spans], scratch
            )
            squares.append(np.sum(miss**2, axis=1))
    return np.asarray(np.sqrt(np.mean(squares, axis=0)))
