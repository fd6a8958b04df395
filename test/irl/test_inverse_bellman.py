import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import solve_continuous_are

from cs_control.errors import InputError, TaskError
from cs_control.irl.inverse_bellman import InverseBellman

A = np.array([[0, 0, 1, 0], [0, 0, 0, 1], [1, 1, -1, 1], [5, 1, 1, 1.0]])
B = np.array([[0, 0], [0, 0], [1, 3], [0, 1.0]])
Q, R = np.diag([1, 2, 3, 6.0]), np.diag([20, 10.0])
GAIN = np.linalg.solve(R, B.T @ solve_continuous_are(A, B, Q, R))


def show(learner, rng, probing, noise=0.0):
    """Three seconds from a random start, at 200 Hz. Returns the last true state."""

    def control(t, x):
        return -GAIN @ x + probing * 3 * np.sin([2.3 * t + 1, 5.1 * t])

    times = np.arange(0, 3, 0.005)
    run = solve_ivp(lambda t, x: A @ x + B @ control(t, x), (0, 3), rng.normal(size=4), t_eval=times, rtol=1e-10)
    for t, x in zip(times, run.y.T, strict=True):
        learner.observe(t, x[:2] + rng.normal(0, noise, 2), control(t, x) + rng.normal(0, noise, 2), probing=probing)
    return run.y[:, -1]


@pytest.mark.parametrize(("noise", "tolerance"), [(0.0, 1e-4), (1e-4, 1e-2)])
def test_the_gain_is_recovered_from_positions_and_inputs(noise, tolerance):
    learner, rng = InverseBellman(2, 2), np.random.default_rng(0)
    for probing in (True, True, False, False, False, False):
        state = show(learner, rng, probing, noise)
    weights = learner.weights()
    assert np.linalg.norm(weights.gain - GAIN) < tolerance * np.linalg.norm(GAIN)
    np.testing.assert_allclose(np.hstack(learner.dynamics()), np.hstack([A, B])[2:], atol=3 * tolerance)
    np.testing.assert_allclose(learner.state(), state, atol=tolerance)
    if not noise:
        np.testing.assert_allclose(
            [*np.diag(weights.state), *np.diag(weights.control)], np.array([1, 2, 3, 6, 20, 10]) / 20, rtol=0.01
        )


def test_it_says_what_it_has_yet_to_see():
    learner, rng = InverseBellman(2, 2), np.random.default_rng(0)
    for _ in range(3):
        show(learner, rng, probing=False)
    with pytest.raises(TaskError, match="probing input"):
        learner.weights()
    learner = InverseBellman(2, 2)
    for _ in range(2):
        show(learner, rng, probing=True)
    with pytest.raises(TaskError, match="other starts"):
        learner.weights()
    with pytest.raises(InputError, match="2 positions"):
        learner.observe(0, [np.nan, 0], [0, 0])
