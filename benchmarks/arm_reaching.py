"""Random reachable poses, one after another, in the open and with an obstacle across the straight line."""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from common import arms, public_arm

from cs_control.scenarios.arm.episode import run_arm_episode
from cs_control.scenarios.arm.piloting import make_controller
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure
from cs_control.storage.share import shared_file

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--arms", nargs="+", default=["built-in", *arms.PUBLIC, "urdf"])
parser.add_argument("--solvers", nargs="+", default=["ilqr", "ddp", "cem", "mppi"])
parser.add_argument("--tasks", type=int, default=20)
parser.add_argument("--seed", type=int, default=100)
options = parser.parse_args()


def model_file(name, folder):
    if name == "built-in":
        return shared_file("sim/arms/arm.xml"), "hand"
    return arms.urdf_package(Path(tempfile.mkdtemp(dir=folder))) if name == "urdf" else public_arm(name, folder)


print("| arm | solver | reached | past an obstacle | contacts | mm / degrees | speed / torque | p50 / p99, ms |")
print("|---" * 8 + "|")
with tempfile.TemporaryDirectory() as folder:
    for name, solver in itertools.product(options.arms, options.solvers):
        given = dict(zip(("model", "end_effector"), model_file(name, Path(folder)), strict=True), solver=solver)
        arm = load_arm(configure("arm", given))
        mpc, groups = make_controller(configure("arm", given), arm), []
        for blocked in (False, True):
            groups.append([])
            for task in arms.reaching_tasks(arm, options.tasks, options.seed + blocked, blocked):
                groups[-1].append(episode := run_arm_episode(configure("arm", given | task), arm, mpc))
                if not episode.success:
                    print(episode.outcome, name, solver, *(f"{n}:={v}".replace(" ", "") for n, v in task.items()))
        episodes = groups[0] + groups[1]
        summaries = [episode.summary() for episode in episodes if episode.arrived]
        assert all(summary["within_joint_ranges"] for summary in summaries)
        names = ("goal_error_m", "goal_error_deg", "peak_speed_share", "peak_torque_share")
        metres, degrees, speed, torque = (max(summary[name] for summary in summaries) for name in names)
        p50, p99 = 1e3 * np.percentile(np.concatenate([episode.solve_seconds for episode in episodes]), [50, 99])
        reached = " | ".join(f"{sum(e.success for e in group)} of {len(group)}" for group in groups)
        print(
            f"| {name} | {solver} | {reached} | {sum(e.collisions for e in episodes)} | {1e3 * metres:.2f} / "
            f"{degrees:.2f} | {speed:.0%} / {torque:.0%} | {p50:.2f} / {p99:.2f} |",
            flush=True,
        )
