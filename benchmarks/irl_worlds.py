"""The four reward models on Objectworld and Binaryworld: expected value difference against demonstrations.

Each seed has its own 32 x 32 training map and four transfer maps. Demonstrations are 8 steps of the optimal policy,
with 30% slip and a discount of 0.9; a smaller set is part of every larger one. All models get the same features and
number of steps, and their settings were chosen on other seeds (100 to 102). Since a weighted sum of Objectworld's
distances is a weak baseline, the linear model is also given them thresholded at every whole number of cells.
Intervals are Student's 95% over seeds. Query time is the CPU time to evaluate a learned cost on one map.
"""

import time

import numpy as np
from common import save_plot
from rich.progress import track
from scipy.stats import sem, t
from worlds import binaryworld, learn, objectworld

from cs_control.scenarios.pictures import new_figure
from cs_control.world.feature_cost import METHODS

SEEDS, COUNTS, TRANSFERS, STEPS = range(8), (4, 8, 16, 32, 64, 128), 4, 150
THRESHOLDED = "linear, thresholded"
WORLDS = {"Objectworld": (objectworld, (*METHODS, THRESHOLDED)), "Binaryworld": (binaryworld, METHODS)}
MAPS = ("training", "transfer")
CLAIMS = [  # where, then the model that should be better and the one that should be worse
    *(("Objectworld", better, worse) for better in ("deep", "gp", "composed") for worse in ("linear", THRESHOLDED)),
    *(("Binaryworld", "deep", worse) for worse in ("gp", "composed", "linear")),
]


def features(model, world):
    if model != THRESHOLDED:
        return world.features
    return (world.features[..., None] < np.arange(1, 32)).reshape(len(world.features), -1).astype(np.float32)


def query_ms(cost, rows):
    cost(rows)
    started = time.process_time()
    for _ in range(20):
        cost(rows)
    return 1e3 * (time.process_time() - started) / 20


def trial(make, models, seed):
    """(models, counts, 3): the value difference on the training map and on transfer, and the query time."""
    rng = np.random.default_rng(seed)
    maps = [make(rng) for _ in range(1 + TRANSFERS)]
    states, actions = maps[0].demonstrations(max(COUNTS), rng)
    scores = np.zeros((len(models), len(COUNTS), 3))
    for model, row in zip(models, scores, strict=True):
        rows = [features(model, world) for world in maps]
        for k, count in enumerate(COUNTS):
            cost = learn(model.split(",")[0], maps[0], rows[0], (states[:count], actions[:count]), STEPS, seed)
            training, *transfer = (world.value_difference(cost(own)) for world, own in zip(maps, rows, strict=True))
            row[k] = training, np.mean(transfer), query_ms(cost, rows[1])
    return scores


def interval(values):
    return values.mean(axis=0), t.ppf(0.975, len(values) - 1) * sem(values)


def draw(axes, title, unit, curves):
    for model, values in curves.items():
        mean, half = interval(values)
        (line,) = axes.plot(COUNTS, mean, "o--" if model == THRESHOLDED else "o-", markersize=3, label=model)
        axes.fill_between(COUNTS, mean - half, mean + half, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_xscale("log", base=2)
    axes.set(title=title, xlabel="demonstrations", ylabel=unit, ylim=(0, None), xticks=COUNTS, xticklabels=COUNTS)


results, figure = {}, new_figure(13, 7.5)
for (name, (make, models)), panels in zip(WORLDS.items(), figure.subplots(2, 3), strict=True):
    scores = np.stack([trial(make, models, seed) for seed in track(SEEDS, name, transient=True)], axis=1)
    results[name] = dict(zip(models, scores, strict=True))
    for k, (title, axes) in enumerate(zip((*MAPS, "query time"), panels, strict=True)):
        curves = {model: values[..., k] for model, values in results[name].items()}
        draw(axes, f"{name}, {title}", "expected value difference" if title in MAPS else "ms for a map", curves)
        print(f"{name}, {title}, from {COUNTS} demonstrations")
        for model, values in curves.items():
            print(f"  {model:20}", *(f"{mean:6.2f} ±{half:5.2f}" for mean, half in np.transpose(interval(values))))
figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
save_plot("irl_worlds", figure)

print(f"Paired gains with {COUNTS[-1]} demonstrations")
for name, better, worse in CLAIMS:
    for title, gains in zip(MAPS, (results[name][worse] - results[name][better])[:, -1].T, strict=False):
        mean, half = interval(gains)
        print(f"  {name}, {title}: {better} over {worse} by {mean:.2f} ± {half:.2f}, in {(gains > 0).sum()} seeds")
