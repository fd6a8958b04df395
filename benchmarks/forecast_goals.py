"""Goal-directed forecasts on real tracks: DARKO streaming the Edinburgh forum, and MaxEnt on the UCY and ETH maps.

Settings were chosen on the first `TUNED_ON` Edinburgh tracks, and on zara03 and students001, which are not scored.
"""

import sys
import time
from collections import defaultdict

import numpy as np
from common import data_file, save_plot
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import minimize

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import fitted_motion
from cs_control.forecast.forecaster import STEP, Context, Scene
from cs_control.forecast.goals import online_cost
from cs_control.forecast.goals.darko import SHORTEST, Darko
from cs_control.forecast.goals.maxent import MaxEntForecaster
from cs_control.forecast.goals.replay import replay
from cs_control.forecast.goals.trails import Trails
from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.maxent import likelihood
from cs_control.scenarios.pictures import draw_map, new_figure
from cs_control.storage.maps import read_map
from cs_control.storage.tracks import read_tracks
from cs_control.world.distance import DistanceField
from cs_control.world.polyline import arc_length
from cs_control.world.tracks import Agent, Track

EXITS, TUNED_ON = 12, 300
SEEN, AHEAD = 8, 20  # points 0.4 s apart
SCENES = ("crowds_zara01", "crowds_zara02", "students003", "biwi_eth")


def forum():
    """The tracks in order of appearance, and the exits. These are for scoring only: DARKO never sees them."""
    tracks = sorted(read_tracks(data_file("edinburgh/forum_01jul.csv")), key=lambda track: track.times[0])
    return tracks, kmeans(np.array([track.points[-1] for track in tracks]), EXITS, iter=50, seed=0)[0]


def stream(tracks, exits, shares=(0.5,)):
    """By share of each track's time, then by track: the exits' probabilities, and metres to go, forecast and true.

    A discovered goal counts for the exit nearest it, and the unknown goal's mass is spread evenly.
    """
    darko = Darko()
    chances = np.full((len(shares), len(tracks), EXITS), 1 / EXITS)
    lengths = np.full((len(shares), len(tracks), 2), np.nan)
    moments = np.array([track.times[0] + np.array(shares) * np.ptp(track.times) for track in tracks])
    for scene in replay(tracks):
        numbers = [agent.id for agent in scene.agents]
        due = np.argwhere((scene.time <= moments[numbers]) & (moments[numbers] < scene.time + STEP))
        if not len(due):
            darko.watch(scene)
            continue
        goals = darko.forecast(scene).goals
        for k, share in due:
            track, rows = tracks[numbers[k]], goals[goals[:, 0] == numbers[k]]
            if len(rows):
                known = np.bincount(vq(rows[:, 1:3], exits)[0], rows[:, 3], EXITS)
                chances[share, numbers[k]] = known + max(1 - known.sum(), 1e-12) / EXITS
                rest = track.points[track.times >= scene.tracks[k].times[-1]]
                true = arc_length(np.vstack([rest[::4], rest[-1]]))[-1]  # Thinned, or jitter would count as distance.
                lengths[share, numbers[k]] = np.average(rows[:, 4], weights=rows[:, 3]), true
    return chances, lengths, darko


def baselines(tracks, truth):
    """Each learns from the tracks that had ended by half way through the one that it is asked about."""
    halves = np.array([track.times[[0, -1]].mean() for track in tracks])
    ends = np.array([track.times[-1] for track in tracks])
    keys = np.array([[*t.points[0], *t.points[t.times <= half][-1]] for t, half in zip(tracks, halves, strict=True)])
    frequency, neighbours = np.zeros((2, len(tracks), EXITS))
    for k, half in enumerate(halves):
        past = np.flatnonzero(ends < half)
        nearest = past[np.argsort(np.linalg.norm(keys[past] - keys[k], axis=1))[:10]]
        frequency[k] = np.bincount(truth[past], minlength=EXITS) + 1
        neighbours[k] = np.bincount(truth[nearest], minlength=EXITS) + 0.5 / EXITS
    rows = {"frequency": frequency, "ten nearest neighbours": neighbours}
    return {name: counts / counts.sum(axis=1, keepdims=True) for name, counts in rows.items()}


def regret(tracks):
    """Each episode's loss before its update, under the best fixed weights in hindsight, and under the first weights."""
    trails, cost, online, walks = Trails(), online_cost.OnlineCost(), [], []
    for scene in replay(tracks):
        for points, _, _ in trails.update(scene)[1]:
            long_enough = np.linalg.norm(points - points[0], axis=1).max() >= SHORTEST
            if long_enough and cost.cover(points) and len(path := cost.path(points)) > 1:
                online.append(cost.update(path))
                walks.append(points)
    paths, shape, alike = [cost.path(points) for points in walks], cost.weights.shape, defaultdict(list)
    for path in paths:  # Paths of one length weigh the same, and those with one goal share a solve.
        alike[len(path) - 1].append(path)

    def total(weights):
        blurred = online_cost.blurred(weights.reshape(shape))
        parts = [[part / moves for part in likelihood(blurred, group, 1e-4)] for moves, group in alike.items()]
        return sum(loss for loss, _ in parts), online_cost.blurred(sum(gradient for _, gradient in parts)).ravel()

    bounds = [(online_cost.LEAST, online_cost.MOST)] * cost.weights.size
    values = []
    best = minimize(
        total,
        cost.weights.ravel(),
        jac=True,
        bounds=bounds,
        options={"maxiter": 50},
        callback=lambda intermediate_result: values.append(intermediate_result.fun),
    )
    print(f"the hindsight fit's last ten steps gained {(values[-11:][0] - values[-1]) / len(paths):.4f} a move")
    fixed = (best.x.reshape(shape), np.full(shape, online_cost.USUAL))
    return np.array(online), *(np.array([online_cost.loss_and_gradient(w, p)[0] for p in paths]) for w in fixed)


def darko_on_the_forum():
    tracks, exits = forum()
    shares, everyone = (0.1, 0.25, 0.5, 0.75, 0.9), np.arange(len(tracks))
    truth = vq(np.array([track.points[-1] for track in tracks]), exits)[0]
    chances, lengths, darko = stream(tracks, exits, shares)
    result, rows = darko.to_result(), {"DARKO": chances[2]} | baselines(tracks, truth)
    print(f"{len(tracks)} tracks, {darko.episodes} episodes, {result.details['goals']} goals; at half way:")
    for name, chance in rows.items():
        for first in (0, TUNED_ON):
            true, right = chance[everyone, truth][first:], (chance.argmax(axis=1) == truth)[first:]
            print(
                f"  {name:24} from track {first:3}: probability {true.mean():.3f} "
                f"± {true.std() / len(true) ** 0.5:.3f}, log loss {-np.log(true).mean():.3f}, right {right.mean():.3f}"
            )
    by_share = chances[:, everyone, truth][:, TUNED_ON:].mean(axis=1)
    print("by share of the track:", dict(zip(shares, by_share.round(3).tolist(), strict=True)))
    said, true = lengths[2, TUNED_ON:][np.isfinite(lengths[2, TUNED_ON:, 0])].T
    print(
        f"metres to go: median error {np.median(abs(said - true)):.2f}, mean {np.mean(abs(said - true)):.2f}, of a "
        f"median {np.median(true):.2f}; always saying that gives {np.median(abs(true - np.median(true))):.2f}, "
        f"{np.mean(abs(true - np.median(true))):.2f}"
    )
    online, best, untrained = regret(tracks)
    count = np.arange(1, len(online) + 1)
    average = np.cumsum(online - best) / count
    print(f"loss a move: online {online.mean():.3f}, hindsight {best.mean():.3f}, untrained {untrained.mean():.3f}")
    print("average regret:", {n: round(float(average[n - 1]), 3) for n in (10, 100, 300, len(online))})

    figure = new_figure(14, 4.2)
    where, learning, curve = figure.subplots(1, 3)
    for track in tracks[::4]:
        where.plot(*track.points.T, color="0.8", linewidth=0.3, zorder=0)
    visits = np.bincount(result.arrays["goals"])
    places = [np.bincount(result.arrays["goals"], axis) / visits for axis in result.arrays["ends"].T]
    where.scatter(*places, s=6 + visits, alpha=0.6, label="discovered goals, by visits")
    where.plot(*exits.T, "kx", label="exits, for scoring")
    where.set(xlabel="x, m", ylabel="y, m", aspect="equal")
    for name, chance in rows.items():
        learning.plot(everyone + 1, np.cumsum(chance[everyone, truth]) / (everyone + 1), label=name)
    learning.axvline(TUNED_ON, color="0.6", linestyle=":", label="settings chosen before here")
    learning.set(xlabel="tracks", ylabel="true exit's mean probability, half way", ylim=(0, 0.8))
    curve.plot(count, average, label="DARKO")
    curve.plot(count, np.cumsum(untrained - best) / count, label="no learning")
    curve.set(xlabel="episodes", ylabel="average regret, nats a move", ylim=(0, None))
    for axes in (where, learning, curve):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2, frameon=False)
    save_plot("darko", figure)


def mapped_scene(name):
    """The map, the first half of the tracks to end, and the tracks that begin after those."""
    if name == "biwi_eth":  # The usual file runs too fast.
        rows = np.loadtxt(data_file("eth_ucy/eth_original/obsmat.txt"))[:, [0, 1, 2, 4]] / (15, 1, 1, 1)
    else:
        rows = np.loadtxt(data_file(f"eth_ucy/raw/{name}.txt")) / (25, 1, 1, 1)
    tracks = [Track(str(k), rows[rows[:, 1] == k, 0], rows[rows[:, 1] == k, 2:]) for k in np.unique(rows[:, 1])]
    split = np.median([track.times[-1] for track in tracks])
    field = DistanceField(read_map(data_file(f"eth_ucy/ros_maps/{name}.yaml")))
    return field, [t for t in tracks if t.times[-1] <= split], [t for t in tracks if t.times[0] > split]


def learned_cost(field, tracks, most=48):
    from cs_control.irl.grid_learner import GridLearner

    grid, paths = LearningGrid(field), []
    for k in np.random.default_rng(0).permutation(len(tracks)):
        try:
            paths += grid.match(tracks[k].points).paths if len(paths) < most else []
        except InputError:
            continue
    learner = GridLearner(grid, paths)
    for _ in learner.train():
        pass
    return learner.cost_map()


def windows(tracks, stride=2):
    """Scenes of one person each, and where that person then went."""
    for track in tracks:
        for end in range(SEEN, len(track.times) - AHEAD + 1, stride):
            past = Track(f"{track.id}/{end}", track.times[end - SEEN : end], track.points[end - SEEN : end])
            yield Scene(past.times[-1], [Agent(0, *past.points[-1])], [past]), track.points[end : end + AHEAD]


def straight(scene, window, fan=False):
    """Constant velocity, and with `fan` 19 more lines at other headings and speeds."""
    start, velocity = fitted_motion(scene.tracks[0], scene.time, window)
    turns = [1] + [pace * np.exp(1j * angle) for pace in (0.75, 1, 1.2) for angle in np.linspace(-0.4, 0.4, 6)] + [0.4]
    steps = (velocity @ (1, 1j)) * np.array(turns if fan else [1])[:, None] * STEP * np.arange(1, AHEAD + 1)
    return start + np.stack([steps.real, steps.imag], axis=-1)


def maxent(field, cost=None):
    forecaster, context = MaxEntForecaster(steps=AHEAD), Context(field, cost)
    return lambda scene: forecaster.forecast(scene, context).positions[:, 1:]


def errors(method, cases, field):
    """Mode 0's mean and final error, the least of each over all modes, and how often mode 0 enters an obstacle."""
    rows, occupancy = [], field.occupancy
    for scene, future in cases:
        modes = method(scene)
        gaps = np.linalg.norm(modes - future, axis=2)
        cells = np.floor(occupancy.origin.to_local(modes[0])[:, ::-1] / occupancy.resolution).astype(int)
        hits = occupancy.occupied[tuple(np.clip(cells, 0, np.array(occupancy.cells.shape) - 1).T)].any()
        rows.append([gaps[0].mean(), gaps[0, -1], gaps.mean(axis=1).min(), gaps[:, -1].min(), hits])
    return np.mean(rows, axis=0)


def maxent_on_maps():
    print(f"{AHEAD * STEP:.0f} s ahead: single ADE, FDE; best of 20 ADE, FDE; share of single forecasts in obstacles")
    figure, table = new_figure(16, 4.5), defaultdict(list)
    for name, axes in zip(SCENES, figure.subplots(1, len(SCENES)), strict=True):
        field, early, late = mapped_scene(name)
        cases, cost = list(windows(late)), learned_cost(field, early)
        methods = {
            "constant velocity, 0.4 s; fan": lambda scene: straight(scene, 0.5, fan=True),
            "constant velocity, 0.8 s; fan": lambda scene: straight(scene, 0.9, fan=True),
            "MaxEnt, uniform cost": maxent(field),
            "MaxEnt, learned cost": maxent(field, cost),
        }
        print(f"{name}: {len(cases)} windows of {len({scene.tracks[0].id.split('/')[0] for scene, _ in cases})} people")
        for label, method in methods.items():
            table[label].append(errors(method, cases, field))
            print(f"  {label:32}", table[label][-1].round(2))
        draw_map(axes, field.occupancy, cost)
        for scene, future in cases[len(cases) // 8 :: len(cases) // 3]:
            modes = methods["MaxEnt, learned cost"](scene)
            axes.plot(*modes.T, color="orange", linewidth=0.5)
            axes.plot(*modes[0].T, color="red")
            axes.plot(*future.T, "k:", *scene.tracks[0].points.T, "k")
        axes.set_title(name)
    for label, rows in table.items():
        print(f"mean, {label:30}", np.mean(rows, axis=0).round(2))
    figure.suptitle("black: seen; dotted: what followed; red: the single forecast; orange: samples")
    save_plot("maxent_forecasts", figure)


def speed():
    """Ten people on the warehouse's map, and in the forum after it has been learned."""
    warehouse = DistanceField(read_map(data_file("maps/warehouse.yaml")))
    floor = warehouse.occupancy.origin.to_parent(warehouse.centres(1.0)[warehouse.at(warehouse.centres(1.0)) > 1.5])
    darko, times, random = Darko(), np.linspace(-1, 0, 21), np.random.default_rng(0)
    for scene in replay(forum()[0]):
        darko.watch(scene)
    for name, forecaster, context, places in (
        ("MaxEnt", MaxEntForecaster(), Context(warehouse), random.choice(floor, 10)),
        ("DARKO", darko, Context(), random.uniform(3, 9, (10, 2))),
    ):
        tracks = [Track(str(k), times, place + times[:, None] * (1.0, 0.5)) for k, place in enumerate(places)]
        scene, seconds = Scene(0.0, [Agent(k, *place) for k, place in enumerate(places)], tracks), []
        for _ in range(50):
            started = time.process_time()
            forecaster.forecast(scene, context)
            seconds.append(time.process_time() - started)
        print(f"{name}: {1e3 * np.median(seconds):.1f} ms a call for ten people; the first {1e3 * seconds[0]:.0f} ms")


if __name__ == "__main__":
    parts = {"darko": darko_on_the_forum, "maxent": maxent_on_maps, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
