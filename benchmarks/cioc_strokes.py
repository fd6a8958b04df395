"""Human pen strokes: learn from the first five of a shape, then plan from the start of each other one."""

from dataclasses import replace

import numpy as np
from common import data_file, save_plot

from cs_control.irl.path_costs import learn_path_cost
from cs_control.irl.strokes import stroke
from cs_control.planning.point_paths import PointPlanner
from cs_control.scenarios import pictures
from cs_control.storage.tracks import read_tracks
from cs_control.world.polyline import modified_hausdorff

figure, planner, files = pictures.new_figure(16, 8), PointPlanner(2), sorted(data_file("lasa").glob("*.csv"))
for form, row in zip(("gp", "linear"), figure.subplots(2, len(files)), strict=True):
    ratios = []
    for file, axes in zip(files, row, strict=True):
        tracks = [track.points for track in read_tracks(file)]
        cost = learn_path_cost([stroke(points) for points in tracks[:5]], form)[0]
        unseeded = replace(cost, paths=cost.paths[:0])
        planned = [[planner.plan(c, *points[[0, -1]]) for c in (cost, unseeded)] for points in tracks[5:]]
        apart = [
            [modified_hausdorff(p, t) for p in (*ps, t[[0, -1]])] for ps, t in zip(planned, tracks[5:], strict=True)
        ]
        ratios.append(np.mean(np.array(apart)[:, :2] / np.array(apart)[:, 2:], axis=0))
        corners = cost.paths.min(axis=(0, 1)) - 0.012, cost.paths.max(axis=(0, 1)) + 0.012
        places = np.stack(np.meshgrid(*np.linspace(*corners, 80).T), axis=-1)
        axes.contourf(*places.transpose(2, 0, 1), cost.bumps.at(places), 15, cmap="Blues_r", alpha=0.6)
        pictures.draw_paths(axes, tracks[5:], "held out", pictures.DEMONSTRATED, 2)
        pictures.draw_paths(axes, [paths[0] for paths in planned], "planned", pictures.DRIVEN, 1.5)
        axes.set(title=f"{file.stem}, {form}", aspect="equal")
    each = ", ".join(f"{file.stem} {ratio[0]:.2f}" for file, ratio in zip(files, ratios, strict=True))
    seeded, from_line = np.mean(ratios, axis=0)
    print(f"{form}: {seeded:.2f} of a straight reach's distance ({each}); {from_line:.2f} if started from that reach")
axes.legend()
save_plot("cioc_strokes", figure)
