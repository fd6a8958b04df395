"""The neural forecaster on public recordings of people, its speed, and the making of its shipped weights."""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, replace
from itertools import product
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import people_data as data

from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.forecast.evaluation import Scores, evaluate, moments, pooled
from cs_control.forecast.forecaster import Context, Scene
from cs_control.forecast.neural.examples import Recording
from cs_control.forecast.neural.network import SHIPPED, Neural
from cs_control.forecast.neural.training import ROUNDS, train
from cs_control.storage.results import save_result
from cs_control.world.tracks import Agent, Track

LAST_STEP, LAST_TWO_STEPS = ConstantVelocity(window=0.4), ConstantVelocity(window=0.8)
HEADER = f"{'':28}windows  best of 20     single         NLL    in 90%"


def show(name, scores, note=""):
    errors = f"{scores.min_ade:.3f} / {scores.min_fde:.3f}  {scores.ade:.3f} / {scores.fde:.3f}"
    print(f"{name:28}{scores.windows:7.0f}  {errors}  {scores.nll:5.2f}  {scores.coverage:.1%}  {note}", flush=True)


def mean(scores):
    return Scores(*np.mean([astuple(each) for each in scores], axis=0))


def scored(forecaster, recordings):
    usable = [recording for recording in recordings if next(moments(recording.tracks), None)]
    return pooled([evaluate(forecaster, recording.tracks, Context(recording.field)) for recording in usable])


def in_parallel(job, cases, jobs):
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(job, *zip(*cases, strict=True)))


def trained_without(scenes, *, true_speed, seed, rounds):
    training, validation = zip(
        *(data.split(name, true_speed) for name in data.VALIDATION_FRAME if name not in scenes), strict=True
    )
    return train(training, validation=validation, seed=seed, rounds=rounds)


def test_scenes(fold):
    return [Recording(data.tracks(name, true_speed=False), data.field(name)) for name in data.FOLDS[fold]]


def one_fold(fold, seed, rounds):
    started = time.perf_counter()
    forecaster = Neural(trained_without(data.FOLDS[fold], true_speed=False, seed=seed, rounds=rounds))
    seconds, scenes = time.perf_counter() - started, test_scenes(fold)
    return scored(forecaster, scenes), scored(forecaster, [Recording(scene.tracks) for scene in scenes]), seconds


def folds(options):
    """ETH/UCY, leaving one scene out, in metres."""
    runs = in_parallel(one_fold, product(data.FOLDS, range(options.seeds), [options.rounds]), options.jobs)
    mapped, unmapped, seconds = zip(*runs, strict=True)
    baselines = [scored(LAST_STEP, test_scenes(fold)) for fold in data.FOLDS]
    print(HEADER)
    for k, (fold, baseline) in enumerate(zip(data.FOLDS, baselines, strict=True)):
        own = mapped[k * options.seeds : (k + 1) * options.seeds]
        show(fold, mean(own), f"constant velocity {baseline.ade:.3f} / {baseline.fde:.3f}")
    for seed in range(options.seeds):
        show(f"mean of scenes, seed {seed}", mean(mapped[seed :: options.seeds]))
    show("mean", mean(mapped), f"{mean(mapped).min_ade:.4f} / {mean(mapped).min_fde:.4f}")
    show("mean, given no map", mean(unmapped))
    show("mean, constant velocity", mean(baselines))
    print(f"the longest training took {max(seconds):.0f} s on one thread")


def in_pixels(forecaster, videos):
    parts = []
    for recording, ratio in videos:
        scores = scored(forecaster, [recording])
        errors = {name: getattr(scores, name) / ratio for name in ("min_ade", "min_fde", "ade", "fde")}
        parts.append(replace(scores, **errors))
    return pooled(parts)


def one_sdd(seed, rounds):
    started = time.perf_counter()
    forecaster = Neural(train([recording for recording, _ in data.sdd("train")], seed=seed, rounds=rounds))
    seconds = time.perf_counter() - started
    return in_pixels(forecaster, data.sdd("test")), seconds


def sdd(options):
    """The Stanford Drone Dataset's TrajNet split, with errors in pixels."""
    runs = in_parallel(one_sdd, product(range(options.seeds), [options.rounds]), options.jobs)
    print(HEADER)
    for seed, (scores, seconds) in enumerate(runs):
        show(f"seed {seed}", scores, f"trained in {seconds:.0f} s")
    show("mean", mean([scores for scores, _ in runs]))
    show("constant velocity", in_pixels(LAST_STEP, data.sdd("test")))


class TwoStepVelocity:
    """Constant velocity on the places 0.8 s apart, where `ConstantVelocity` fits every point between them."""

    def forecast(self, scene, context):
        tracks = []
        for track in scene.tracks:
            times = np.unique([max(track.times[-1] - 0.8, track.times[0]), track.times[-1]])
            points = np.column_stack([np.interp(times, track.times, axis) for axis in track.points.T])
            tracks.append(Track(track.id, times, points))
        return LAST_TWO_STEPS.forecast(Scene(scene.time, scene.agents, tracks))


def transfer(_options):
    """The shipped weights, untouched, on tracks at their own rates from places and trackers that they never saw."""
    print(HEADER)
    for name, clips in {"DUT": map(data.dut, data.DUT_CLIPS), "Edinburgh": [data.edinburgh()]}.items():
        recordings = [Recording(tracks) for tracks in clips]
        ours = scored(Neural.shipped(), recordings)
        show(name, ours)
        for label, baseline in {
            "two-step velocity": TwoStepVelocity(),
            "velocity fit to 0.8 s": LAST_TWO_STEPS,
        }.items():
            theirs = scored(baseline, recordings)
            gains = f"single {1 - ours.ade / theirs.ade:.1%}, best of 20 {1 - ours.min_ade / theirs.ade:.1%}"
            show(f"  {label}", theirs, f"ADE gained: {gains}")


def speed(_options):
    """One whole forecast, from 4 s of tracks at 20 Hz and a map."""
    rng, times = np.random.default_rng(0), np.linspace(-4, 0, 81)
    forecaster, context = Neural.shipped(), Context(data.field("students003"))
    for count in (1, 10, 50, 100, 200, 500):
        places, velocities = rng.uniform(0, 15, (count, 2)), rng.normal(0, 0.8, (count, 2))
        tracks = [Track(str(k), times, places[k] + times[:, None] * velocities[k]) for k in range(count)]
        scene, spent = Scene(0.0, [Agent(k, *place) for k, place in enumerate(places)], tracks), []
        for _ in range(200):
            started = time.thread_time()
            forecaster.forecast(scene, context)
            spent.append(1e3 * (time.thread_time() - started))
        print(f"{count:4} people: median {np.median(spent):.2f} ms of processor time, least {min(spent):.2f} ms")


def ship(options):
    """Train on ETH at its true speed and UCY."""
    if options.without and options.out == SHIPPED:
        raise SystemExit("--without needs --out: the shipped weights are trained on every scene")
    result = trained_without(options.without, true_speed=True, seed=0, rounds=options.rounds)
    save_result(options.out, result)
    print(f"saved in {options.out}: {result.details}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for job in (folds, sdd, transfer, speed, ship):
        command = commands.add_parser(job.__name__, help=job.__doc__)
        command.set_defaults(job=job)
        if job in (folds, sdd, ship):
            command.add_argument("--rounds", type=int, default=ROUNDS)
        if job in (folds, sdd):
            command.add_argument("--seeds", type=int, default=3)
            command.add_argument("--jobs", type=int, default=2, help="trainings at a time, each on one thread")
        if job is ship:
            command.add_argument("--without", nargs="+", default=[], choices=data.VALIDATION_FRAME, metavar="SCENE")
            command.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    arguments.job(arguments)
