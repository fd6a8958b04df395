"""Three scripted driving styles: learned from the MuJoCo car's recorded drives, then driven in other traffic.

Each scripted demonstrator is the same car under MPC with hand-set weights. The learner sees only positions.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import save_plot
from styles import SCRIPTED, drive, habits, learned_from

from cs_control.scenarios import pictures

figure = pictures.new_figure(14, 8)
print(
    "| style | driver | speed, m/s | gap to the nearest car, m | time close behind a car | reached | contacts |\n"
    + "|---" * 7
    + "|"
)
with tempfile.TemporaryDirectory() as folder:
    for (name, scripted), row in zip(SCRIPTED.items(), figure.subplots(3, 2, width_ratios=[3, 1]), strict=True):
        learned = learned_from([drive(scripted, seed, Path(folder)) for seed in range(8)])
        for driver, style, colour in (
            ("scripted", scripted, pictures.DEMONSTRATED),
            ("learned", learned, pictures.ROUTE),
        ):
            episodes = [drive(style, seed, Path(folder)) for seed in range(100, 108)]
            rows = np.vstack([habits(episode) for episode in episodes])
            speed, gap, behind = rows.mean(axis=0)
            reached, contacts = sum(e.arrived for e in episodes), sum(e.collisions for e in episodes)
            print(
                f"| {name} | {driver} | {speed:.2f} | {gap:.2f} | {behind:.0%} | {reached} of 8 | {contacts} |",
                flush=True,
            )
            pictures.draw_paths(row[0], [e.trajectory[:, 1:3] for e in episodes[:2]], driver, colour, 1.5)
            row[1].hist(rows[:, 1], np.linspace(0, 6, 31), color=colour, alpha=0.5, density=True)
        row[0].set(title=name, xlabel="x, m", ylabel="y, m", ylim=(-2, 2))
        row[0].legend()
        row[1].set(xlabel="gap to the nearest car, m")
save_plot("cioc_driving", figure)
