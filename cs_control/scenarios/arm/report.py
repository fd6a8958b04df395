"""The files that an arm's episode leaves."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from cs_control.atomic import write_atomically
from cs_control.scenarios import pictures
from cs_control.scenarios.arm.episode import ArmEpisode
from cs_control.scenarios.arm.staging import fixed_obstacles
from cs_control.scenarios.outcome import SUMMARY
from cs_control.storage import tracks
from cs_control.storage.arm_runs import run_columns
from cs_control.storage.tables import write_table
from cs_control.world.solids import Solid, rotation_of

VIEWS = {"from above": [0, 1], "from the side": [0, 2], "from the front": [1, 2]}


def write_arm_report(episode: ArmEpisode, folder: Path) -> None:
    arm, times, (positions, speeds, torques) = episode.arm, episode.trajectory[:, 0], episode.motion
    write_atomically(folder / SUMMARY, json.dumps(episode.summary(), indent=2).encode())
    rows = np.column_stack([times, positions, torques, episode.commanded])
    write_table(folder / "trajectory.csv", ["t", *run_columns(arm.names)], rows.tolist())
    write_table(folder / "agents.csv", tracks.COLUMNS, [])

    figure, hand, data = pictures.new_figure(13, 8), arm.hand_path(positions), arm.new_data()
    views, plots = figure.subplots(2, 3, height_ratios=[3, 2])
    still = [*arm.solids(data, [g for g in arm.geoms if not arm.moving[g]]), *fixed_obstacles(episode.settings)]
    moving = [geom for geom in arm.geoms if arm.moving[geom]]
    for axes, (title, shown) in zip(views, VIEWS.items(), strict=True):
        _draw_solids(axes, still, shown, 0.6)
        for row, alpha in ((positions[0], 0.2), (positions[-1], 0.8)):
            _draw_solids(axes, arm.solids(arm.pose(data, row), moving), shown, alpha)
        pictures.draw_paths(
            axes, [np.array(episode.pushed)[:, shown]] if episode.pushed else [], "pushed", pictures.PEOPLE, 3
        )
        pictures.draw_drive(axes, hand[:, shown], "hand")
        axes.plot(*np.array(episode.settings.goal)[shown], "x", color="#d91a80", markersize=12, label="goal")
        axes.set(title=title, xlabel=f"{'xyz'[shown[0]]}, m", ylabel=f"{'xyz'[shown[1]]}, m", aspect="equal")
    views[0].legend(fontsize="small")
    shares = {
        "position, rad or m": positions,
        "speed / limit": speeds / arm.max_speed,
        "torque / limit": torques / arm.max_torque,
    }
    for axes, (label, values) in zip(plots, shares.items(), strict=True):
        lines = axes.plot(times, values)
        axes.set(xlabel="time, s", ylabel=label)
    figure.legend(lines, [name.replace("$", r"\$") for name in arm.names], loc="outside lower center", ncols=8)
    figure.suptitle(f"arm, {episode.settings.solver}: {episode.outcome} ({times[-1]:.1f} s)", parse_math=False)
    pictures.save_figure(folder / "report.png", figure)


def _draw_solids(axes: Axes, solids: Sequence[Solid], shown: list[int], alpha: float) -> None:
    rays = np.random.default_rng(0).normal(size=(300, 3))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    for solid in solids:
        radius, ends = solid.size[0], np.sign(rays) * solid.size
        rim = rays / np.linalg.norm(rays[:, :2], axis=1, keepdims=True) * (radius, radius, 0)
        caps = ends * (0, 0, 1)
        surface = {"box": ends, "sphere": radius * rays, "capsule": caps + radius * rays, "cylinder": caps + rim}
        points = (surface[solid.kind] @ rotation_of(solid.orientation).T + solid.position)[:, shown]
        outline = points[ConvexHull(points, qhull_options="QJ").vertices]
        axes.add_patch(Polygon(outline, facecolor=solid.colour[:3], edgecolor="#555555", linewidth=0.5, alpha=alpha))
