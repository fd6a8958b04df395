"""The car drives a 6 s slalom and stops, while Gaussian noise is added to its state at every step of 0.05 s.

The plant is the car's own model, with its limits, plus that noise. Every controller meets the same disturbances, and
has the same quadratic cost about the same trajectory. LQG measures only the position, with 5 cm of noise; LQR and MPC
(iLQR, 1.5 s ahead) see the true state. A run succeeds if the car stays within 0.3 m of its place in the slalom and ends
within 0.2 m of the goal. Times are process time for one call.
"""

import time

import numpy as np
from common import save_plot
from matplotlib.figure import Figure

from cs_control.costs.cost import Term
from cs_control.models.wheeled import wheeled_model
from cs_control.planning.controller import Observation
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.lqr import Lqg, Lqr, Regulator
from cs_control.planning.mpc import Mpc
from cs_control.planning.problem import Problem
from cs_control.scenarios.config import configure

RUNS, STEPS, AHEAD, DT = 200, 120, 30, 0.05
NOISE = np.array([0.003, 0.003, 0.01, 0.02, 0.005])  # a step's deviations in x, y, yaw, speed and steering
SENSOR_NOISE = 0.05

model = wheeled_model(configure("car", {}), DT)
cost = [
    Term("state", lambda s: (s.x - s.stage("states", 5)) * np.array([10, 10, 3, 1, 1])),
    Term("control", lambda s: s.u - s.stage("controls", 2), 0.3, when="running"),
]
problem, plant, times = Problem(model, cost, STEPS), Problem(model, cost, 1), DT * np.arange(STEPS + 1)
speeds = 1.5 * np.minimum(1, np.minimum(times, times[-1] - times))
steering = 0.25 * np.sin(2 * np.pi * times / 3) * speeds / 1.5
nominal = problem.rollout(np.zeros(5), np.diff(np.column_stack([speeds, steering]), axis=0) / DT)
states = np.pad(nominal.states, ((0, AHEAD), (0, 0)), "edge")
controls = np.pad(nominal.controls, ((0, AHEAD + 1), (0, 0)))
problem["states"], problem["controls"] = states[: STEPS + 1], controls[: STEPS + 1]

lqr, mpc = Lqr(problem), Mpc(Ilqr(Problem(model, cost, AHEAD), 8, 1e-4))
regulator = Regulator(lqr, nominal)
noises = {"process_noise": np.diag(NOISE**2), "sensor_noise": SENSOR_NOISE**2 * np.eye(2)}
lqg = Lqg(lqr, nominal, np.eye(5)[:2], uncertainty=np.zeros((5, 5)), **noises)


def by_mpc(k, state, _measured):
    window = {"states": states[k : k + AHEAD + 1], "controls": controls[k : k + AHEAD + 1]}
    return mpc.act(Observation(state, window), times[k]).controls[0]


POLICIES = {
    "open-loop replay": lambda k, state, measured: nominal.controls[k],
    "LQR": lambda k, state, measured: regulator.act(Observation(state), times[k]).controls[0],
    "LQG": lambda k, state, measured: lqg.act(Observation(measured), times[k]).controls[0],
    "MPC": by_mpc,
}


def drive(policy, seed):
    random, visited, seconds = np.random.default_rng(seed), [nominal.states[0]], []
    lqg.reset()
    mpc.reset()
    for k in range(STEPS):
        measured, started = visited[-1][:2] + random.normal(0, SENSOR_NOISE, 2), time.process_time()
        control = policy(k, visited[-1], measured)
        seconds.append(time.process_time() - started)
        visited.append(plant.rollout(visited[-1], control).states[1] + random.normal(0, NOISE))
    return np.array(visited)[:, :2], np.median(seconds)


figure = Figure(figsize=(9, 8), layout="constrained")
print("| controller | succeeded | RMS error, m | median miss at the end, m | µs a step |\n" + "|---" * 5 + "|")
for (name, policy), axes in zip(POLICIES.items(), figure.subplots(2, 2, sharex=True, sharey=True).flat, strict=True):
    paths, seconds = map(np.array, zip(*(drive(policy, seed) for seed in range(RUNS)), strict=True))
    errors = np.linalg.norm(paths - nominal.states[:, :2], axis=-1)
    succeeded = np.sum((errors.max(axis=1) < 0.3) & (errors[:, -1] < 0.2))
    print(
        f"| {name} | {succeeded} of {RUNS} | {np.sqrt(np.mean(errors**2)):.3f} | {np.median(errors[:, -1]):.3f} | "
        f"{1e6 * np.median(seconds):.0f} |"
    )
    axes.plot(*paths[:40].T, color="tab:blue", linewidth=0.5, alpha=0.6)
    axes.plot(*nominal.states[:, :2].T, "k--", label="the slalom")
    axes.set(title=f"{name}: {succeeded} of {RUNS} succeed (40 shown)", xlabel="x, m", ylabel="y, m", aspect="equal")
    axes.legend(loc="upper left")
save_plot("noisy_feedback", figure)
