"""Scripted drives of the simulated car on a slippery floor."""

import numpy as np

from cs_control.identification.recordings import Drive
from cs_control.simulation.simulator import PERIOD, Flaws, Simulator
from cs_control.world.motion import Command
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose


def wander(settings, seconds, seed):
    """Head for a new random speed and steering angle every second or so, within the limits, on open ground."""
    flaws = Flaws(settings.delay, settings.lag, settings.odometry_noise, seed, settings.friction)
    simulator = Simulator(settings, OccupancyMap(np.zeros((4, 4), np.int8), 1.0), Pose(), flaws=flaws)
    random, velocity, target, rows = np.random.default_rng(seed), np.zeros(2), np.zeros(2), []
    for _ in range(round(seconds / PERIOD)):
        if random.random() < PERIOD / 1.5:
            target[0] = np.clip(settings.max_speed * random.uniform(-0.3, 1.6), -1, settings.max_speed)
            target[0] *= random.random() > 0.1
        if random.random() < PERIOD / 0.6:
            target[1] = settings.max_turn(0.0) * random.uniform(-1.1, 1.1)
        velocity = settings.approach(velocity, target, PERIOD * random.uniform(0.3, 1))
        odometry, command = simulator.measured(), Command(velocity[0], settings.yaw_rate(*velocity))
        rows.append((odometry.time, *odometry.pose, odometry.speed, odometry.yaw_rate, *command))
        simulator.send(command)
        simulator.step()
    rows = np.array(rows)
    rows[:, 3] = np.unwrap(rows[:, 3])
    return Drive(rows[:, 0], rows[:, 1:4], rows[:, 4:6], rows[:, 6:])
