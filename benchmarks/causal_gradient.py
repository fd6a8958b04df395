"""One gradient of maximum causal entropy IRL on a 32 x 32 Objectworld, beside `imitation`'s, on one core.

Both take the soft policy for 64 steps with slip and discount, its visitation from uniform starts, and the features'
sum, in float64. `imitation` holds the moves in a dense matrix. Set IMITATION_PYTHON to the interpreter of an
environment with `imitation==1.0.1`.
"""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import median_seconds
from worlds import dense, objectworld

from cs_control.irl.causal import CausalLikelihood, soft_policy, visitation

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
rng = np.random.default_rng(0)
world = objectworld(rng)
mdp = replace(world.mdp, horizon=64)
likelihood = CausalLikelihood(mdp, *world.demonstrations(128, rng))
starts, demonstrated = np.full(mdp.states, 1 / mdp.states), likelihood.visits / likelihood.visits.sum()


def visits():
    return visitation(mdp, soft_policy(mdp, world.cost), starts)


jobs = [lambda: (demonstrated - visits()) @ world.features, lambda: likelihood(world.cost)[1] @ world.features]
mine, with_loss = 1e3 * median_seconds(jobs, rounds=50)
print(f"gradient: {mine:.2f} ms; with the likelihood too, {with_loss:.2f} ms")
if python := os.environ.get("IMITATION_PYTHON"):
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "world.npz"), Path(folder, "answer.npz")
        given = {"cost": world.cost, "features": world.features, "starts": starts, "demonstrated": demonstrated}
        np.savez(question, transitions=dense(mdp), horizon=mdp.horizon, discount=mdp.discount, **given)
        subprocess.run([python, Path(__file__).with_name("imitation_gradient.py"), question, answer], check=True)
        theirs = dict(np.load(answer))
    peer, gap = 1e3 * theirs["seconds"], np.abs(theirs["visits"] / visits() - 1).max()
    print(f"  imitation: {peer:.0f} ms, {peer / mine:.0f}x; no state's visits differ by more than {gap:.0e} of them")
    assert gap < 1e-9
