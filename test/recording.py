"""Scripted excitation of the MuJoCo robots, recorded with noise."""

import numpy as np
from support import room

from cs_control.identification.recordings import ArmRun, Drive
from cs_control.identification.wheeled import response
from cs_control.simulation import arm as arm_simulation
from cs_control.simulation import simulator as wheeled_simulation
from cs_control.world.motion import Command
from cs_control.world.pose import Pose
from cs_control.world.reference import JointReference

ODOMETRY_NOISE = 0.01  # m and rad; twice this in m/s and rad/s
POSITION_NOISE, EFFORT_NOISE = 1e-3, 0.5  # rad, N m


def multisine(times, columns, highest, rng):
    """Within ±1, starting from rest, with frequencies up to `highest` Hz."""
    rates, phases = rng.uniform(highest / 8, highest, (4, columns)), rng.uniform(0, 2 * np.pi, (4, columns))
    waves = np.sin(2 * np.pi * rates * times[:, None, None] + phases).sum(axis=1)
    return waves / np.abs(waves).max(axis=0) * np.sin(np.minimum(times, 1) * np.pi / 2)[:, None] ** 2


def weaving(seconds, seed, curvature=1.0):
    """Times, and commands of up to 1.6 m/s and `curvature` per metre. Steps in speed tell delay from lag."""
    times = np.arange(round(seconds / wheeled_simulation.PERIOD)) * wheeled_simulation.PERIOD
    pace, bend = multisine(times, 2, 0.8, rng := np.random.default_rng(seed)).T
    steps = rng.choice([-0.1, 0.1], len(times))[np.arange(len(times)) // 6] * (times > 1)
    speeds = np.minimum(times, 1) + 0.5 * pace + steps
    return times, np.column_stack([speeds, speeds * curvature * bend])


def drive(robot, seconds, seed, curvature=1.0, noise=ODOMETRY_NOISE):
    times, commands = weaving(seconds, seed, curvature)
    flaws = wheeled_simulation.Flaws(robot.delay, robot.lag, noise, seed)
    simulator, rows = wheeled_simulation.Simulator(robot, room(80, 80, resolution=1), Pose(40, 40), flaws=flaws), []
    for command in commands.tolist():
        measured = simulator.measured()
        rows.append((*measured.pose, measured.speed, measured.yaw_rate))
        simulator.send(Command(*command))
        simulator.step()
    rows = np.array(rows)
    rows[:, 2] = np.unwrap(rows[:, 2])
    return Drive(times, rows[:, :3], rows[:, 3:], commands)


def modelled(robot, seed, seconds=20):
    """From the equations that are fitted, so that noise is the only error."""
    times, commands = weaving(seconds, seed)
    rows = response(robot, Drive(times, np.zeros((len(times), 3)), 0 * commands, commands))
    rows += np.random.default_rng([seed, 2]).normal(0, ODOMETRY_NOISE, rows.shape) * (1, 1, 1, 2, 2)
    return Drive(times, rows[:, :3], rows[:, 3:], commands)


def swinging(arm, seconds, seed):
    """About a raised posture, clear of the floor."""
    times = np.arange(round(seconds / arm_simulation.PERIOD) * 10) * arm_simulation.PERIOD / 10
    positions = 0.6 * arm.home + 0.5 * multisine(times, len(arm.names), 0.6, np.random.default_rng(seed))
    return JointReference(times[::10], positions[::10], np.gradient(positions, times, axis=0)[::10])


def arm_run(arm, payload, seconds, seed):
    """With no noise, and both efforts and commands."""
    reference, rows = swinging(arm, seconds, seed), []
    simulator = arm_simulation.ArmSimulator(arm, reference.positions[0], payload=payload)
    simulator.send(reference)
    for _ in reference.times:
        rows.append((simulator.positions, simulator.torques))
        simulator.step()
    assert not simulator.contacts.count
    return ArmRun(reference.times, *np.swapaxes(rows, 0, 1), reference.positions)


def noisy(run, seed, *, efforts=True, position_noise=POSITION_NOISE):
    first, second = np.random.default_rng([seed, 2]).normal(size=(2, *run.positions.shape))
    positions = run.positions + position_noise * first
    return ArmRun(
        run.times, positions, *((run.efforts + EFFORT_NOISE * second, None) if efforts else (None, run.commands))
    )
