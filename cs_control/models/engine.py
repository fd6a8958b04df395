"""Dynamics that MuJoCo itself computes: contacts, free and ball joints, and all else that has no equations here."""

import copy
from collections.abc import Iterator

import mujoco
import numpy as np
from mujoco import rollout

from cs_control.cores import cores
from cs_control.errors import InputError
from cs_control.kernels.callback import Callback

_FINITE_DIFFERENCE = 1e-6
_PHYSICS = mujoco.mjtState.mjSTATE_FULLPHYSICS


class MujocoEngine:
    """The state is (qpos, qvel, act), and each control is held for `substeps` of the model's steps.

    A quaternion stays four plain numbers: MuJoCo never flips its sign, so solvers may subtract states.
    """

    def __init__(self, model: mujoco.MjModel, substeps: int = 1, threads: int | None = None) -> None:
        self.model = model = copy.copy(model)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET | mujoco.mjtDisableBit.mjDSBL_SENSOR
        self._substeps, self._size = substeps, model.nq + model.nv + model.na
        threads = threads or cores()
        self._pool = rollout.Rollout(nthread=threads if threads > 1 else 0)
        self._workers, self.data = [mujoco.MjData(model) for _ in range(threads)], mujoco.MjData(model)

    def rollouts(self, state: np.ndarray, controls: np.ndarray) -> np.ndarray:
        """The states (horizon, states, samples) after each of `controls` (horizon, controls, samples)."""
        initial = np.zeros(mujoco.mj_stateSize(self.model, _PHYSICS))
        initial[1 : 1 + self._size] = state  # After the time.
        held = np.repeat(controls.transpose(2, 0, 1), self._substeps, axis=1)
        states, _ = self._pool.rollout(self.model, self._workers, initial, held)
        return np.asarray(states[:, self._substeps - 1 :: self._substeps, 1 : 1 + self._size].transpose(1, 2, 0))

    def step(self, state: np.ndarray, control: np.ndarray) -> np.ndarray:
        self._load(state, control)
        mujoco.mj_step(self.model, self.data, self._substeps)
        return np.concatenate([self.data.qpos, self.data.qvel, self.data.act])

    def linearise(self, state: np.ndarray, control: np.ndarray) -> np.ndarray:
        """The Jacobian of `step` in (state, control), by finite differences."""
        model, data = self.model, self.data
        self._load(state, control)
        size = 2 * model.nv + model.na
        a, b = np.empty((size, size)), np.empty((size, model.nu))
        lift = self._lift()
        tangent = np.hstack([(lift / np.sum(lift**2, axis=0)).T, np.zeros_like(b)])
        for _ in range(self._substeps):
            mujoco.mjd_transitionFD(model, data, _FINITE_DIFFERENCE, False, a, b, None, None)
            tangent = a @ tangent
            tangent[:, self._size :] += b
            mujoco.mj_step(model, data)
        return np.asarray(self._lift() @ tangent)

    def step_callback(self) -> Callback:
        return Callback(self.step, [self._size, self.model.nu], (self._size,))

    def linearise_callback(self, width: int) -> Callback:
        """Writes the Jacobian in rows of `width`."""
        if self.model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
            raise InputError("MuJoCo cannot linearise the RK4 integrator; choose another one, or a sampling solver")
        padding = (0, 0), (0, width - self._size - self.model.nu)
        return Callback(
            lambda x, u: np.pad(self.linearise(x, u), padding), [self._size, self.model.nu], (self._size, width)
        )

    def _load(self, state: np.ndarray, control: np.ndarray) -> None:
        data, nq, nv = self.data, self.model.nq, self.model.nv
        data.qpos[:], data.qvel[:], data.act[:] = state[:nq], state[nq : nq + nv], state[nq + nv :]
        data.ctrl[:], data.qacc_warmstart[:] = control, 0

    def _lift(self) -> np.ndarray:
        """How the state moves with MuJoCo's tangent coordinates, at the loaded state. Its columns are orthogonal."""
        lift = np.eye(self._size)
        spare = []
        for start in self._quaternions():
            w, x, y, z = self.data.qpos[start : start + 4]
            lift[start : start + 4, start : start + 3] = (
                np.array([[-x, -y, -z], [w, -z, y], [z, w, -x], [-y, x, w]]) / 2
            )
            spare.append(start + 3)
        return np.delete(lift, spare, axis=1)

    def _quaternions(self) -> Iterator[int]:
        for kind, start in zip(self.model.jnt_type.tolist(), self.model.jnt_qposadr, strict=True):
            if kind in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL):
                yield int(start + 3 * (kind == mujoco.mjtJoint.mjJNT_FREE))
