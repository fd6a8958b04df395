"""Direct collocation against a closed form, against SciPy's integrator, and on the MuJoCo arm.

order: a pendulum is swung up in 2 s; the error is its distance from upright when SciPy integrates the same controls.
arm: the default reach over a wall, then random poses with an obstacle half way. Gaps are MuJoCo's distances between the
  true shapes: of the plan at 40 times in each step, and of the simulated arm. Times are process time for the route
  search, IPOPT and the check together.
"""

import time

import numpy as np
from common import arms, save_plot
from matplotlib.figure import Figure
from transcribed import gaps_to, pushed, swing_error

from cs_control.planning.arm.collocated import joint_motion
from cs_control.planning.collocation import Collocation
from cs_control.planning.jobs import inline
from cs_control.scenarios.arm.episode import drive, make_simulator
from cs_control.scenarios.arm.piloting import make_controller, make_pilot
from cs_control.scenarios.arm.staging import fixed_obstacles, load_arm
from cs_control.scenarios.config import configure

TASKS, STEPS = 20, np.array([10, 20, 40, 80])
figure = Figure(figsize=(12, 4.5), layout="constrained")
order, room = figure.subplots(1, 2)

result = Collocation(pushed(10)).solve([0, 0], end=[1, 0])
print(f"double integrator: cost {result.cost:.12f} (exactly 12), first control {result.knot_controls[0, 0]:.12f} (6)")

for method in ("trapezoid", "hermite-simpson"):
    errors = np.array([swing_error(steps, method)[1] for steps in STEPS])
    orders = np.log2(errors[:-1] / errors[1:]).round(2)
    print(f"{method}: errors {', '.join(f'{e:.1e}' for e in errors)} at {STEPS} steps; orders {orders}")
    order.loglog(STEPS, errors, "o-", label=f"{method}, order {orders[-1]:.1f}")
order.set(title="Pendulum swing-up", xlabel="steps", ylabel="error at the end")
order.set_xticks(STEPS, STEPS)
order.set_xticks([], minor=True)
order.legend()

arm = load_arm(configure("arm", {}))
mpc, seconds = make_controller(configure("arm", {}), arm), []


def timed(job):
    started, future = time.process_time(), inline(job)
    seconds.append(time.process_time() - started)
    return future


def reach(task, solver):
    settings = configure("arm", task | {"solver": solver})
    pilot = make_pilot(settings, arm, timed, lambda: 0.0, mpc)
    return drive(settings, pilot, make_simulator(settings, arm)), pilot.task, fixed_obstacles(settings)


def effort(episode):
    """The integral of the simulated joints' squared accelerations."""
    return np.sum(np.diff(episode.motion[1], axis=0) ** 2 / np.diff(episode.trajectory[:, :1], axis=0))


rows = []
for k, task in enumerate([{}, *arms.reaching_tasks(arm, TASKS, 300, blocked=True)]):
    plain = reach(task, "ilqr")[0]
    episode, reaching, obstacles = reach(task, "collocation")
    if not episode.success:
        print(episode.outcome, *(f"{name}:={value}".replace(" ", "") for name, value in task.items()))
        continue
    solution = reaching.solution
    times = np.linspace(0, solution.times[-1], 40 * len(solution.controls) + 1)
    planned, driven = (gaps_to(arm, obstacles, path) for path in (joint_motion(solution)(times), episode.motion[0]))
    ratios = effort(episode) / effort(plain), episode.rows[-1][0] / plain.rows[-1][0]
    rows.append((planned.min(), driven.min(), seconds[-1], *ratios))
    if k == 0:
        print(
            f"default task: {solution.iterations} iterations, {seconds[-1]:.2f} s; least gap "
            f"{1e3 * planned[::40].min():.1f} mm at knots, {1e3 * planned.min():.1f} mm between them, "
            f"{1e3 * driven.min():.1f} mm simulated"
        )
        room.plot(times, 1e3 * planned, label="plan")
        room.plot(times[::40], 1e3 * planned[::40], "o", color="tab:blue", label="knots")
        room.plot(episode.trajectory[:, 0], 1e3 * driven, "k--", label="simulated")
planned, driven, seconds, efforts, durations = np.transpose(rows)
print(
    f"all tasks: {len(rows)} of {TASKS + 1} reached without contact; least gap {1e3 * planned.min():.1f} mm planned, "
    f"{1e3 * driven.min():.1f} mm simulated; planning {np.median(seconds):.2f} s, at most {seconds.max():.2f} s; "
    f"against ilqr, a median {np.median(efforts):.2f} times the squared acceleration "
    f"in {np.median(durations):.2f} times the time"
)
room.set(title="The arm passes the wall", xlabel="time, s", ylabel="gap between the true shapes, mm", ylim=(0, None))
room.legend()
save_plot("collocation", figure)
