"""A whole MPPI cycle of the shipped arm controller, collision costs on, beside bare MuJoCo rollouts and judo.

Set JUDO_PYTHON to the interpreter of an environment with `judo-rai==0.1.0`, which needs an older MuJoCo.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import mujoco
import numpy as np
from arm_speed import SAMPLES, STEPS, bare_rollouts
from common import arms, median_seconds, public_arm

from cs_control.scenarios.arm.piloting import make_pilot
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # judo starts a thread for each rollout.
with tempfile.TemporaryDirectory() as folder:
    for name in ("panda", "gen3"):
        path, hand = public_arm(name, Path(folder))
        given = {"model": path, "end_effector": hand, "solver": "mppi", "samples": SAMPLES, "horizon": STEPS}
        arm = load_arm(configure("arm", given))
        settings = configure("arm", given | arms.reaching_tasks(arm, 1, 0, blocked=True)[0])
        pilot = make_pilot(settings, arm, clock=lambda: 0.0)
        clock = iter(np.arange(1000) * 0.016)

        def cycle(pilot=pilot, clock=clock, home=arm.home):
            now = next(clock)
            pilot.command(now, pilot.reference.at(now)[0] if pilot.reference else home)
            assert pilot.plan

        theirs = bare_rollouts(mujoco.MjModel.from_xml_path(str(path)))[0]
        mine, bare = 1e3 * median_seconds([cycle, theirs], rounds=20)
        print(f"{name}, cycle of {SAMPLES} x {STEPS}: {mine:.2f} ms; bare rollouts {bare:.0f} ms, {bare / mine:.0f}x")
        if python := os.environ.get("JUDO_PYTHON"):
            command = [python, Path(__file__).with_name("judo_cycle.py"), path, hand, str(SAMPLES), str(STEPS)]
            judo = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])
            print(f"  judo's MPPI cycle: {judo:.0f} ms, {judo / mine:.0f}x")
