"""Pedestrians near cars at the DUT crossing: the reaction model against itself without the car, on held-out clips.

Clips are held out in three folds. `--validate` trains and scores within the first fold's training clips only.
"""

import sys
import time

import numpy as np
from forecast_cars import dut_clips, scene_of, scores

from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.forecast.forecaster import OFFSETS, Context
from cs_control.forecast.graph.reaction import Reaction, nearest_initiator, train
from cs_control.forecast.graph.windows import places_at, windows

NEAR = 4.0  # m between a moving car and someone who walks straight on


def meets(window, car):
    if car is None:
        return False
    straight = ConstantVelocity().forecast(scene_of(window.past)).positions[0] @ [1, 1j]
    course = places_at(car, window.past.times[-1] + OFFSETS)
    return abs(course[-1] - course[0]) > 2 and np.abs(course - straight).min() < NEAR


def score(model, window, car):
    row = scores(model.forecast(scene_of(window.past), Context(plan=car)), window.future)
    return [*row[[0, 1, 4, 5, 6]], model.surprise(window, car) if isinstance(model, Reaction) else np.nan]


clips = list(zip(dut_clips("ped"), dut_clips("veh"), strict=True))
folds = [([k for k in range(len(clips)) if k % 3 != fold], range(fold, len(clips), 3)) for fold in range(3)]
if "--validate" in sys.argv:
    folds = [(range(1, len(clips), 3), range(2, len(clips), 3))]
rows, clip_of, met = [], [], []
for training, held_out in folds:
    started = time.process_time()
    reaction = Reaction(train([clips[k] for k in training]))
    print(f"trained in {time.process_time() - started:.1f} s of CPU")
    models = ConstantVelocity(), Reaction(train([clips[k] for k in training], blind=True)), reaction
    for k in held_out:
        for window in (window for track in clips[k][0] for window in windows(track, 0.8)):
            car = nearest_initiator(window.past, clips[k][1])
            rows.append([score(model, window, car) for model in models])
            clip_of.append(k)
            met.append(meets(window, car))

rows, clip_of, met = np.array(rows), np.array(clip_of), np.array(met)
groups = {"everyone": np.ones_like(met), f"within {NEAR:g} m of a moving car": met}
if len(folds) > 1:
    groups |= {f"{title}, in clips never tuned on": chosen & (clip_of % 3 == 0) for title, chosen in groups.items()}
for title, chosen in groups.items():
    print(f"\n{title}: {chosen.sum()} windows")
    print("| model | ADE m | FDE m | best ADE m | best FDE m | in 90% region | path NLL |\n" + "| --- " * 7 + "|")
    for name, row in zip(("constant velocity", "without the car", "reaction"), rows[chosen].mean(axis=0), strict=True):
        print(f"| {name} | " + " | ".join(f"{value:.3f}" for value in row) + " |")
    # Windows overlap and people walk in groups, so whole clips are resampled.
    members = [chosen & (clip_of == k) for k in np.unique(clip_of[chosen])]
    gains = np.array([(rows[each, 1] - rows[each, 2]).sum(axis=0) for each in members])
    draws = np.random.default_rng(0).integers(len(members), size=(2000, len(members)))
    means = gains[draws].sum(axis=1) / np.sum(members, axis=1)[draws].sum(axis=1)[:, None]
    for name, column in (("ADE", 0), ("NLL", -1)):
        low, high = np.quantile(means[:, column], [0.025, 0.975])
        better = f"better on {(gains[:, column] > 0).sum()} of {len(members)} clips"
        print(f"{name} gain from the car: {better}; 95% interval {low:.3f} to {high:.3f}")
