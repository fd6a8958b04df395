"""The built-in arm pushes its puck to random goals, by CEM in the MuJoCo engine."""

import sys

import numpy as np

from cs_control.scenarios.arm.episode import run_arm_episode
from cs_control.scenarios.config import configure

rng, episodes = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 100), []
for seed in range(10):
    goal = [*rng.uniform((0.35, -0.35), (0.6, 0.35)).round(3).tolist(), 0.035]
    episodes.append(run_arm_episode(configure("arm", {"push": "puck", "goal": goal, "seed": seed})))
    if not episodes[-1].success:
        print(f"{episodes[-1].outcome}: goal:={goal} seed:={seed}")
summaries = [episode.summary() for episode in episodes]
worst = max(summary["goal_error_m"] for summary in summaries)
p50, p99 = 1e3 * np.percentile(np.concatenate([episode.solve_seconds for episode in episodes]), [50, 99])
print(
    f"{sum(e.success for e in episodes)} of 10 pushed to within {1e3 * worst:.0f} mm, "
    f"in a median of {np.median([s['time_s'] for s in summaries]):.1f} s; cycle p50 {p50:.0f} ms, p99 {p99:.0f} ms"
)
