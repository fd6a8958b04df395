"""A problem's derivatives at each knot, in the layout that the Riccati kernels read."""

import casadi as ca
import numpy as np

from cs_control.errors import InputError
from cs_control.kernels.jit import call, jit_in_place
from cs_control.kernels.kernel import Kernel
from cs_control.kernels.memory import aligned_zeros
from cs_control.kernels.target import host
from cs_control.planning.problem import Problem


class Derivatives:
    """With z = (x, u), each of `knots` has a column for each entry of z, one for values, then padding. Its rows are:

    - the dynamics' Jacobian;
    - the cost's Hessian, with its gradient as the value;
    - the Jacobians of the lower and of the upper control bounds, with their distance from u as the value.

    Constants are written once. All else is computed for several knots at a time, one in each lane.
    """

    def __init__(self, problem: Problem, *, second_order: bool) -> None:
        symbols = problem.symbols
        x, u, z = symbols.x, symbols.u, ca.vertcat(symbols.x, symbols.u)
        nx, nz, lanes = x.numel(), z.numel(), host().lanes(np.float64)
        self.width = -(-(nz + 1) // lanes) * lanes
        if problem.engine and second_order:
            raise InputError("DDP needs a model with equations; with the MuJoCo engine use iLQR or a sampler")
        self.jacobian = ca.SX.sym("f_z", nx, nz) if problem.engine else symbols.jacobian(problem.written_step)
        """The Riccati kernels compile in which of these entries are constant."""
        blocks = [
            (ca.SX(nx, nz) if problem.engine else self.jacobian, ca.SX(nx, 1)),
            (problem.running.hessian, problem.running.gradient),
            *((ca.jacobian(bound, z), bound - u) for bound in (problem.lower, problem.upper)),
        ]
        table = ca.vertcat(*(ca.horzcat(*block) for block in blocks))

        self.knots = aligned_zeros((lanes, table.size1(), self.width))
        varying, places = [], []
        for row, column, entry in zip(*table.sparsity().get_triplet(), table.nonzeros(), strict=True):
            if entry.is_constant():
                self.knots[:, row, column] = float(entry)
            else:
                varying.append(entry)
                places.append(row * self.width + column)
        self._kernel = Kernel([*problem.data_symbols, x, u], [ca.vertcat(*varying)], lanes=lanes, uniform=[0])
        scratch = tuple(aligned_zeros((n, lanes)) for n in (problem.stages.shape[1], nx, u.numel(), len(places)))

        def in_rows(hessian: ca.SX, gradient: ca.SX) -> ca.SX:
            return ca.horzcat(hessian, gradient, ca.SX(hessian.size1(), self.width - nz - 1))

        final = ca.horzcat(problem.final.hessian, ca.SX(nx, nz - nx))
        self.terminal = Kernel([*problem.data_symbols, x], [in_rows(final, problem.final.gradient)])
        self.curvature: Kernel | None = None
        """The dynamics' Hessian weighted by the gradient of the cost to go, which only DDP keeps."""
        if second_order:
            value = ca.SX.sym("value", nx, self.width)
            hessian = symbols.weighted_hessian(problem.written_step, value[:, nz])
            self.curvature = Kernel([*problem.data_symbols, x, u, value], [in_rows(hessian, ca.SX(nz, 1))])

        self._linearise = problem.engine.linearise_callback(self.width) if problem.engine else None
        engine = self._linearise.address if self._linearise else 0
        self.compiled = self._kernel.address, engine, np.array(places, np.uint32), *scratch
        """What `differentiate` needs."""


@jit_in_place
def differentiate(
    problem: tuple, derivatives: tuple, states: np.ndarray, controls: np.ndarray, first: int, knots: np.ndarray
) -> None:
    """Fill `knots` for the steps from `first` on."""
    grids, parameters, stages = problem[2:5]
    kernel, engine, places, stage, x, u, entries = derivatives
    count = min(len(knots), len(controls) - first)
    for lane in range(count):
        _to_lane(stages[first + lane], stage, lane)
        _to_lane(states[first + lane], x, lane)
        _to_lane(controls[first + lane], u, lane)
    call(kernel, grids, parameters, stage, x, u, entries)
    for lane in range(count):
        knot = knots[lane]
        for k in range(len(places)):
            knot.flat[places[k]] = entries[k, lane]
        if engine:
            call(engine, states[first + lane], controls[first + lane], knot)


@jit_in_place
def _to_lane(row: np.ndarray, block: np.ndarray, lane: int) -> None:
    for i in range(len(row)):
        block[i, lane] = row[i]
