"""Cars on DUT and Argoverse 2: the interval-consistent graph against a mesh grid and a graph of uneven edges.

All three share features, learning and modes. Clips or scenarios are held out in three folds. `--validate` trains and
scores within the first fold's training data only, and tries each graph's settings.
"""

import sys
import time
from functools import partial

import numpy as np
from common import data_file

from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.forecast.forecaster import OFFSETS, STEP, Scene
from cs_control.forecast.graph.cars import CarGraph, train
from cs_control.forecast.graph.passes import Graph
from cs_control.forecast.graph.speeds import (
    ACCELERATION,
    BRAKING,
    INTERVAL,
    LAYERS,
    SpeedGraph,
    interval_graph,
    speed_levels,
)
from cs_control.forecast.graph.windows import windows
from cs_control.forecast.turn_rate import TurnRate, car_motion
from cs_control.storage.tables import read_table
from cs_control.world.tracks import Agent, Track

HORIZON = OFFSETS[-1]
NOISE = np.random.default_rng(0).normal(size=(200, 2)) @ [1, 1j]


def tracks_by_id(ids, times, points):
    return [Track(name, times[ids == name], points[ids == name]) for name in np.unique(ids)]


def dut_clips(kind):
    tables = [read_table(path, ("id",)) for path in sorted(data_file("dut").glob(f"*_{kind}_filtered.csv"))]
    return [
        tracks_by_id(
            np.array(t.text("id")),
            t.numbers("frame") / 23.98,
            np.column_stack([t.numbers("x_est"), t.numbers("y_est")]),
        )
        for t in tables
    ]


def argoverse_scenarios():
    """Each track's ends are dropped: the data's smoothing halves the speed there."""
    scenarios = []
    for table in (read_table(path, ("id",)) for path in sorted(data_file("argoverse2").glob("*.csv"))):
        cars, points = np.array(table.text("kind")) == "vehicle", np.column_stack([table.numbers(n) for n in "xy"])
        tracks = tracks_by_id(np.array(table.text("id"))[cars], table.numbers("t")[cars], points[cars])
        scenarios.append([Track(track.id, track.times[9:-6], track.points[9:-6]) for track in tracks])
    return scenarios


def mesh_graph(start, step, cells):
    """The same even grid of distance and speed at every time, with moves rounded to it. It holds the start's speed."""
    levels = start + step * np.arange(-round(6 / step), round(5 / step) + 1)
    levels = np.unique([0.0, start, *levels[levels > step / 2]])
    size, count = (start + 2) * HORIZON / cells, cells * len(levels)
    accel = (levels - levels[:, None]) / INTERVAL
    cell, level, reached = np.nonzero(np.tile((accel >= -BRAKING) & (accel <= ACCELERATION), (cells, 1, 1)))
    landed = np.minimum(np.rint(cell + (levels[level] + levels[reached]) / 2 * INTERVAL / size), cells - 1).astype(int)
    first = np.flatnonzero((cell == 0) & (levels[level] == start))
    edge = np.concatenate([first, np.tile(np.arange(len(cell)), LAYERS - 1)])
    layer = np.repeat(np.arange(LAYERS), [len(first)] + [len(cell)] * (LAYERS - 1))
    source = np.where(layer > 0, 1 + (layer - 1) * count + (cell * len(levels) + level)[edge], 0)
    graph = Graph.of(source, 1 + layer * count + (landed * len(levels) + reached)[edge], LAYERS)
    states = layer * INTERVAL, cell[edge] * size, levels[level[edge]], levels[reached[edge]]
    return SpeedGraph(graph, *states, np.full(len(edge), INTERVAL), np.gradient(levels)[reached[edge]])


def uneven_graph(start, spacing, merge):
    """Edges of one length, which last as long as their speeds make them. Nodes keep their time, and cars can wait."""
    levels, length = speed_levels(start), max(start, 1.5) * spacing
    duration = 2 * length / np.maximum(levels + levels[:, None], 1e-9)
    duration[:, 0] = np.minimum(duration[:, 0], 2 * INTERVAL)  # A car may stop short, or wait.
    duration[0, 0] = INTERVAL
    accel = (levels - levels[:, None]) / duration
    feasible, volumes = (accel >= -BRAKING) & (accel <= ACCELERATION), np.gradient(levels)
    clock, distance, level, numbered, layers = np.zeros(1), np.zeros(1), np.searchsorted(levels, [start]), 0, []
    while (going := clock < HORIZON - 0.1).any():
        source, reached = np.nonzero(feasible[level] & going[:, None])
        lasts, speed = duration[level[source], reached], levels[level[source]]
        # An edge that outlasts the horizon is cut there, so that every path is charged for the same time.
        kept = np.minimum(lasts, HORIZON - clock[source])
        end_speed = speed + (levels[reached] - speed) * kept / lasts
        ends, landed = clock[source] + kept, distance[source] + (speed + end_speed) / 2 * kept
        cell = np.where(ends < HORIZON - 0.1, np.rint(ends / merge), -1).astype(int)
        nodes, target = np.unique(cell * len(levels) + reached, return_inverse=True)
        numbers = numbered + source, numbered + len(level) + target
        layers.append((*numbers, clock[source], distance[source], speed, end_speed, kept, volumes[reached]))
        numbered, level = numbered + len(level), nodes % len(levels)
        clock, distance = (np.bincount(target, values) / np.bincount(target) for values in (ends, landed))
    source, target, *edges = map(np.concatenate, zip(*layers, strict=True))
    return SpeedGraph(Graph.of(source, target, len(layers)), *edges)


def scene_of(past):
    return Scene(past.times[-1], [Agent(0, *past.points[-1])], [past])


def scores(forecasts, future):
    """Mode 0's ADE, FDE, Hausdorff distance and speed error; the best mode's ADE and FDE; the 90% region's share."""
    places, chance = forecasts.positions @ [1, 1j], forecasts.probability
    errors = np.abs(places - future)[:, 1:]
    speed_error = np.abs(np.abs(np.diff(places[0])) - np.abs(np.diff(future))).mean() / STEP
    drawn = np.searchsorted(np.cumsum(chance), (np.arange(len(NOISE)) + 0.5) / len(NOISE))
    points = np.vstack([future, places[drawn] + NOISE[:, None] * forecasts.spread[drawn]])[:, None, 3::3]
    variance = forecasts.spread[:, 3::3] ** 2
    density = chance @ (np.exp(-0.5 * np.abs(points - places[:, 3::3]) ** 2 / variance) / variance)
    inside = np.mean(density[0] >= np.quantile(density[1:], 0.1, axis=0))
    fine = np.linspace(0, HORIZON, 97)
    apart = np.abs(np.interp(fine, OFFSETS, places[0])[:, None] - np.interp(fine, OFFSETS, future))
    hausdorff = max(apart.min(axis=0).mean(), apart.min(axis=1).mean())
    best = errors.mean(axis=1).min(), errors[:, -1].min()
    return np.array([errors[0].mean(), errors[0, -1], hausdorff, speed_error, *best, inside])


def compare(title, recordings, folds, graphs):
    """Cars that have not moved in their past are left out: every model leaves them parked."""
    rows = {name: [] for name in ("constant velocity", "turn rate", *graphs)}
    sizes = []
    cars = set()
    for training, held_out in folds:
        cut = [(k, w) for k in held_out for track in recordings[k] for w in windows(track, 0.4)]
        tests = [(k, w) for k, w in cut if car_motion(w.past).direction]
        sizes.append(len(tests))
        cars |= {(k, w.past.id) for k, w in tests}
        for name, found in rows.items():
            started, settings = time.process_time(), graphs.get(name)
            if settings:
                model = CarGraph(train([recordings[k] for k in training], **settings), settings["grow"])
            else:
                model = TurnRate() if name == "turn rate" else ConstantVelocity()
            training_time = time.process_time() - started
            started = time.process_time()
            forecasts = [model.forecast(scene_of(w.past)) for _, w in tests]
            each = 1e3 * (time.process_time() - started) / len(tests)
            for forecast, (_, w) in zip(forecasts, tests, strict=True):
                nodes = len(settings["grow"](car_motion(w.past).speed).graph.first_edge) - 1 if settings else 0
                found.append([*scores(forecast, w.future), each, training_time, nodes])
    print(f"\n{title}: {len(found)} windows of {len(cars)} cars")
    columns = "ADE m | FDE m | MHD m | speed m/s | best ADE m | best FDE m | in 90% region | ms a car | train s | nodes"
    print(f"| model | {columns} |\n" + "| --- " * 11 + "|")
    for name, found in rows.items():
        *figures, nodes = np.mean(found, axis=0)
        print(f"| {name} | " + " | ".join(f"{value:.2f}" for value in figures) + f" | {nodes:.0f} |")
    for name, found in rows.items():
        parts = np.split(np.array(found)[:, 0], np.cumsum(sizes)[:-1])
        print(f"{name}, ADE by fold: " + ", ".join(f"{part.mean():.2f}" for part in parts))


def main():
    graphs = {
        "mesh grid": {"grow": partial(mesh_graph, step=0.5, cells=4)},
        "uneven graph": {"grow": partial(uneven_graph, spacing=1.8, merge=0.2)},
        "interval graph": {"grow": interval_graph},
    }
    if validate := "--validate" in sys.argv:
        graphs = {
            f"mesh {s} {c}": {"grow": partial(mesh_graph, step=s, cells=c)}
            for s, c in ((0.35, 4), (0.5, 4), (0.5, 6), (0.7, 6), (1, 8))
        }
        for s, m in ((0.8, 0.8), (1.2, 0.4), (1.8, 0.2), (2.4, 0.2)):
            graphs[f"uneven {s} {m}"] = {"grow": partial(uneven_graph, spacing=s, merge=m)}
        for p, s in ((0, 1), (0, 10), (16, 1), (16, 10), (16, 100)):
            graphs[f"interval {p} {s}"] = {"grow": interval_graph, "places": p, "shrinkage": s}
    train(dut_clips("veh"))  # Compiles the loops, which would otherwise be timed with the first model.
    for title, recordings in (("DUT", dut_clips("veh")), ("Argoverse 2", argoverse_scenarios())):
        thirds = [list(range(fold, len(recordings), 3)) for fold in range(3)]
        folds = [(thirds[k - 1] + thirds[k - 2], thirds[k]) for k in range(3)]
        # Argoverse's scenarios are at different sites, so there is nothing to learn about places.
        chosen = graphs if title == "DUT" else {name: each | {"places": 0} for name, each in graphs.items()}
        compare(title, recordings, [(thirds[1], thirds[2]), (thirds[2], thirds[1])] if validate else folds, chosen)


if __name__ == "__main__":
    main()
