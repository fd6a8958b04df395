import cma
import numpy as np

from cs_control.planning.samplers import Cem, Cma

SIZE, SAMPLES = 12, 64
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE)))[0]
ROOT = np.logspace(0, 2, SIZE)[:, None] * ROTATION


def valley(columns):
    return np.sum((ROOT @ (columns - 0.5)) ** 2, axis=0)


def iterations_needed(sampler, seed, most=150):
    rng, mean = np.random.default_rng(seed), np.zeros((SIZE, 1))
    for iteration in range(most):
        perturbations = sampler.sample(rng.standard_normal((SIZE, 1, SAMPLES), np.float32), iteration)
        mean = mean + sampler.update(perturbations, valley(mean + perturbations[:, 0]))
        if valley(mean)[0] < 1e-4:
            return iteration + 1
    return most


def test_it_descends_a_slanted_valley_as_fast_as_hansens_library_where_cem_cannot():
    options = {"popsize": SAMPLES, "CMA_active": False, "seed": 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(SIZE), 0.5, options)
    while valley(search.mean[:, None])[0] >= 1e-4:
        asked = search.ask()
        search.tell(asked, valley(np.transpose(asked)).tolist())
    sampler = Cma()
    assert max(iterations_needed(sampler, 0), iterations_needed(Cma(), 1)) < 1.25 * search.countiter < 150
    assert iterations_needed(Cem(), 0) == 150
    assert np.linalg.cond(ROOT @ sampler.covariance @ ROOT.T) < 20  # It has become the inverse Hessian.
