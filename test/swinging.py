"""Episodes on the cart-pole, and the loop in which PETS learns it."""

import numpy as np

from cs_control.costs.cart_pole import swing_up_cost
from cs_control.identification.ensemble import train_ensemble
from cs_control.identification.ensemble_steps import Transitions
from cs_control.models.cart_pole import HANGING, cart_pole, cart_pole_inputs
from cs_control.models.learned import Residual, learned_model
from cs_control.planning.controller import Observation
from cs_control.planning.mpc import Mpc
from cs_control.planning.problem import Problem
from cs_control.planning.samplers import Cem
from cs_control.planning.sampling import SamplingSolver
from cs_control.world.pose import wrap

TRUE = cart_pole()
WRONG = cart_pole(cart_mass=0.5, pole_mass=0.1, pole_length=0.3)
STEPS, HORIZON = 120, 30
_KICKS = (0, 0, 0.01, 0.02)  # m/s and rad/s, at each step


def controller(model, seed):
    return Mpc(SamplingSolver(Problem(model, swing_up_cost(), HORIZON), Cem(), 256, 3, noise=8.0, seed=seed))


def episode(mpc, seed):
    """Six seconds on the true cart-pole, from hanging. With no controller, the force is random."""
    plant, random = Problem(TRUE, swing_up_cost(), 1), np.random.default_rng(seed)
    states, controls = [HANGING + random.normal(0, 0.05, 4)], []
    if mpc:
        mpc.reset()
    for k in range(STEPS):
        controls.append(
            mpc.act(Observation(states[-1]), k * TRUE.dt).controls[0] if mpc else random.uniform(-10, 10, 1)
        )
        states.append(plant.rollout(states[-1], controls[-1]).states[1] + random.normal(0, _KICKS))
    return Transitions(np.array(states[:-1]), np.array(controls), np.array(states[1:]))


def is_up(steps):
    """Within 0.2 rad of upright and 1 m of the middle, throughout the last two seconds."""
    x, angle = steps.next_states[-40:, :2].T
    return bool(np.abs(wrap(angle)).max() < 0.2 and np.abs(x).max() < 1)


def pets(nominal, seed, training_steps=1500):
    """Yields a controller after each episode of data: one of random forces, and then the last controller's own."""
    residual, episodes, mpc = Residual(nominal, cart_pole_inputs), [], None
    while True:
        episodes.append(episode(mpc, [seed, len(episodes)]))
        data = Transitions(*map(np.vstack, zip(*episodes, strict=True)))
        ensemble = train_ensemble(residual, data, seed, steps=training_steps)
        mpc = mpc or controller(learned_model(residual, ensemble), seed)
        for name, value in ensemble.values().items():
            mpc.problem[name] = value
        yield mpc
