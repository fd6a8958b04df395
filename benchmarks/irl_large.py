"""MaxEnt IRL without a full table, against exact answers and on the built-in arm. Times are CPU seconds, one thread.

Approximate: the gradient on a 6 x 6 grid with slip, against the exact finite-horizon one (mean of 8 seeds); then
weights learned in 6 dimensions from sampled cells, scored by exact dynamic programming on held-out paths.
Symmetric: -log Z and the gradient against a whole cube; against the closed form for a uniform cost in more dimensions;
and one arch learned in 3 to 100 dimensions.
Arm: five scripted demonstrations of each detour, as joint tables. The simulated arm then reaches between the ends of
three more, and its hand's modified Hausdorff distance from those is measured. With the weights set to zero and the
stored demonstrations kept, or the reverse, the table shows which of the two carries the lesson.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import common  # noqa: F401
import detours
import lattices
import numpy as np
from scipy.integrate import quad
from scipy.special import ive

from cs_control.irl.symmetric import SymmetricLattice
from cs_control.scenarios.arm.episode import drive, make_simulator
from cs_control.scenarios.arm.learning import learn_hand
from cs_control.scenarios.arm.piloting import make_controller, make_pilot
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure
from cs_control.storage.costs import load_path_cost
from cs_control.world.polyline import modified_hausdorff


def approximate():
    for samples in (40, 160, 640, 2560, 10240, 40960):
        errors = []
        for seed in range(8):
            box, rng = lattices.Box(2, 6, 8, 0.2, seed), np.random.default_rng(seed)
            errors.append(box.gradient_error(box.demonstrations(20, rng)[0], samples, rng))
        print(f"{samples} states and rollouts: the gradient is off by {np.mean(errors):.1%}")
    for seed in range(3):
        box, rng = lattices.Box(6, 8, 10, 0.0, seed), np.random.default_rng(seed)
        (paths, actions), started = box.demonstrations(2400, rng), time.process_time()
        weights, seconds = box.learned(paths[:400], 4000, 200, 40, rng), time.process_time() - started
        zero, learned, true = (box.surprise(w, paths[400:], actions[400:]) for w in (0 * weights, weights, box.weights))
        print(
            f"6 dimensions, 4000 of {len(box.cells)} cells, {seconds:.1f} s: held-out negative log-likelihood "
            f"{learned:.4f} (uniform {zero:.4f}, true {true:.4f}), {(zero - learned) / (zero - true):.1%} of the gap; "
            f"weights off by {np.linalg.norm(weights - box.weights) / np.linalg.norm(box.weights):.0%}"
        )


def walks_to(point, cost):
    """The weight of all walks from the origin to `point` of an endless lattice: an integral of Bessel functions."""
    rate = 2 * np.exp(-cost)
    return quad(lambda t: np.exp(t * (rate * len(point) - 1)) * ive(point, rate * t).prod(), 0, 2000, epsabs=0)[0]


def symmetric():
    for kept, base in ((2, 2.0), (1, 1.9), (1, 2.5), (1, 4.0)):
        median, worst, gradient = lattices.symmetric_errors(kept, base)
        print(
            f"a cube, cost from {base} on {kept} axes: -log Z is off by {median:.1e} (median) and {worst:.1e} (most), "
            f"the gradient by {gradient:.1e}"
        )
    for dimensions in (3, 7, 30, 100):
        lattice = SymmetricLattice(np.eye(dimensions)[:, :1], np.full(1, -15.0), (41,), 20, 1.0)
        cost, origin = lattice.least_cost + 0.3, np.zeros(dimensions)
        found = lattice.soft_values(np.full(41, cost), origin)[25, 0]
        exact = np.log(walks_to(origin, cost) / walks_to(10 * np.eye(dimensions)[0], cost))
        started = time.process_time()
        size, before, after, on_it, direct = lattices.learned_in(dimensions)
        print(
            f"{dimensions} dimensions: -log Z {found:.2f}, exactly {exact:.2f}; an arch on {size} nodes in "
            f"{time.process_time() - started:.2f} s, negative log-likelihood {before:.1f} to {after:.1f}, "
            f"cost {on_it:.2f} on it and {direct:.2f} on the direct way"
        )


def arm():
    settings, folder = configure("arm", {}), tempfile.TemporaryDirectory()
    robot, table = load_arm(settings), Path(folder.name, "joints.csv")
    mpc = make_controller(settings, robot)

    def missed(cost, shown):
        hand = robot.hand_path(shown)
        reach = configure("arm", {"start": shown[0].tolist(), "goal": hand[-1].tolist()})
        pilot = make_pilot(reach, robot, clock=lambda: 0.0, mpc=mpc)
        pilot.task.set_cost(cost)
        episode = drive(reach, pilot, make_simulator(reach, robot))
        assert episode.success, episode.outcome
        return 1e3 * modified_hausdorff(robot.hand_path(episode.motion[0]), hand)

    for name in ("over", "outward", "wave"):
        detours.write(table, robot, detours.demonstrations(robot, name, 5, seed=20))
        held_out = detours.demonstrations(robot, name, 3, seed=21)
        print(f"{name}: untaught {np.mean([missed(None, shown) for shown in held_out]):.0f} mm")
        for method in ("approximate", "symmetric", "cioc"):
            out, started = Path("out", f"{name}_{method}"), time.process_time()
            text = learn_hand([table], settings, method, "gp", out, print)
            cost, seconds = load_path_cost(out), time.process_time() - started
            flat = replace(cost, bumps=replace(cost.bumps, weights=0 * cost.bumps.weights))
            # A path that has shrunk to a point is never a starting guess.
            unseeded = replace(cost, paths=cost.paths[:, [20] * 41])
            taught, zero, alone = (np.mean([missed(c, shown) for shown in held_out]) for c in (cost, flat, unseeded))
            print(f"  {method}, {seconds:.1f} s: {taught:.0f} mm; zero weights {zero:.0f}; weights alone {alone:.0f}")
            print("    " + text.replace("\n", "\n    "))


for part in (approximate, symmetric, arm):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
