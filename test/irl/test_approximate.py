import lattices
import numpy as np
import pytest

from cs_control.irl.approximate import FittedMaxEnt, radial_basis


def test_the_gradient_approaches_the_exact_one_as_samples_grow():
    box, rng = lattices.Box(2, 5, 6, 0.2, seed=1), np.random.default_rng(1)
    paths = box.demonstrations(20, rng)[0]
    few, some, many = (np.mean([box.gradient_error(paths, n, rng) for _ in range(3)]) for n in (40, 400, 4000))
    assert few > 2 * some > 4 * many
    assert many < 0.02


def test_a_cost_is_learned_in_six_dimensions_from_few_of_the_cells():
    box, rng = lattices.Box(6, 5, 6, 0.0, seed=2), np.random.default_rng(2)
    paths, actions = box.demonstrations(1200, rng)
    weights = box.learned(paths[:200], 2000, 120, 25, rng)
    uniform, learned, true = (box.surprise(w, paths[200:], actions[200:]) for w in (0 * weights, weights, box.weights))
    assert uniform - learned > 0.8 * (uniform - true) > 0


def test_a_final_cost_draws_rollouts_to_its_goal():
    box, rng = lattices.Box(2, 5, 12, 0.0, seed=0), np.random.default_rng(0)
    model = FittedMaxEnt(box.process, box.cells, radial_basis(box.cells, 0.5), rng)
    values = model.action_values(box.weights, lambda states: 20.0 * np.abs(states - (4, 1)).sum(axis=1))
    assert (model.rollouts(values, box.cells)[:, -1] == (4, 1)).all()
    with pytest.raises(ValueError, match="13 states of 2 numbers"):
        model.gradient(box.weights, np.zeros((1, 5, 2)), 1)
