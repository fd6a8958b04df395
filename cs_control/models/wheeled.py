"""Kinematics of the wheeled robots."""

import casadi as ca

from cs_control.models.model import Model, Symbols, Variable
from cs_control.models.robots import POSE, VELOCITY, WheeledRobot


def with_run_time_limits(robot: WheeledRobot, s: Symbols) -> WheeledRobot:
    """The robot with each limit read from the parameter of its name, so that changing one compiles nothing."""
    return robot.model_copy(update={name: s.parameter(name) for name in robot.limits})


def wheeled_model(robot: WheeledRobot, dt: float) -> Model:
    """The new speed and turn are held for the whole step, as a base holds a velocity command."""

    def step(s: Symbols) -> ca.SX:
        speed, turn = ca.vertsplit(s.x[VELOCITY] + dt * s.u)
        swing = dt * robot.yaw_rate(speed, turn, ca)
        chord = s["yaw"] + swing / 2
        moved = ca.vertcat(dt * speed * ca.cos(chord), dt * speed * ca.sin(chord), swing)
        return ca.vertcat(s.x[POSE] + moved, speed, turn)

    def limits(s: Symbols) -> tuple[ca.SX, ca.SX]:
        limited = with_run_time_limits(robot, s)
        rates = ca.vertcat(limited.max_accel, limited.max_turn_change)

        def toward(velocity: ca.SX) -> ca.SX:
            return ca.fmax(-rates, ca.fmin(rates, (velocity - s.x[VELOCITY]) / dt))

        limit, turn = limited.max_speed, limited.max_turn(s["speed"], ca)
        return toward(ca.vertcat(-ca.fmin(limit, limited.max_reverse_speed), -turn)), toward(ca.vertcat(limit, turn))

    most_turn = float(robot.max_turn(0.0))
    return Model(
        states=[
            Variable("x", "m"),
            Variable("y", "m"),
            Variable("yaw", "rad"),
            Variable("speed", "m/s", -robot.reverse_speed, robot.max_speed),
            Variable(robot.turn_name, robot.turn_unit, -most_turn, most_turn),
        ],
        controls=[
            Variable("accel", "m/s²", -robot.max_accel, robot.max_accel),
            Variable(
                f"{robot.turn_name}_change", f"{robot.turn_unit}/s", -robot.max_turn_change, robot.max_turn_change
            ),
        ],
        dt=dt,
        step=step,
        limits=limits,
        parameters={name: getattr(robot, name) for name in robot.limits},
    )
