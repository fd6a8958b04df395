import numpy as np
import pytest

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.forecast.forecaster import Context, Scene
from cs_control.forecast.goals.ground import Ground
from cs_control.forecast.goals.maxent import MaxEntForecaster
from cs_control.forecast.goals.values import GoalValues
from cs_control.irl.maxent import MIN_COST, soft_values
from cs_control.planning.dijkstra import MOVES_8
from cs_control.world.cost_map import CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose
from cs_control.world.tracks import Agent, Track

pytestmark = pytest.mark.xdist_group("goals")  # One worker compiles for both files.
HERE, UTM = Pose(), Pose(500_000.0, 5_400_000.0, 0.7)


def floor(*rooms, origin=HERE):
    """12 m square, and solid but for rooms of (left, bottom, right, top) in decimetres."""
    cells = np.full((120, 120), 100, np.int8)
    for left, bottom, right, top in rooms:
        cells[bottom:top, left:right] = 0
    return DistanceField(OccupancyMap(cells, 0.1, origin))


def walking(*people, origin=HERE):
    """Each is a present place and a velocity."""
    times = np.linspace(-2, 0, 11)
    paths = [origin.to_parent(place + times[:, None] * velocity) for place, velocity in people]
    agents = [Agent(10 + k, *path[-1]) for k, path in enumerate(paths)]
    return Scene(0.0, agents, [Track(str(k), times, path) for k, path in enumerate(paths)])


def sums_over_paths(cost, goal):
    """Z, and the expected length, from summing the paths of each number of moves."""
    shape = cost.shape[1:]
    weights, lengths = np.zeros((2, *shape, *shape))
    for cell in set(np.ndindex(shape)) - {goal}:
        for m, move in enumerate(MOVES_8):
            row, column = cell + move
            if 0 <= row < shape[0] and 0 <= column < shape[1]:
                lengths[*cell, row, column] = np.hypot(*move)
                weights[*cell, row, column] = np.exp(-cost[m, *cell] * np.hypot(*move))
    mass, moment, total, length = np.zeros((4, *shape))
    mass[goal] = 1
    for _ in range(200):
        total, length = total + mass, length + moment
        mass, moment = (
            np.tensordot(weights, mass),
            np.tensordot(weights, moment) + np.tensordot(weights * lengths, mass),
        )
    with np.errstate(invalid="ignore"):
        return total, length / total


def test_values_lengths_and_evidence_match_sums_over_paths():
    cost = np.random.default_rng(0).uniform(2, 4, (8, 4, 5))
    cost[:, 1:3, 2] = np.inf
    goals, free = [(0, 4), (3, 3)], np.isfinite(cost[0])
    values, lengths = soft_values(cost, goals, 1e-9)
    sums, expected = np.stack([sums_over_paths(cost, goal) for goal in goals], axis=-1)
    np.testing.assert_allclose(np.exp(-values), sums, rtol=1e-5)
    np.testing.assert_allclose(lengths[free], expected[free], rtol=1e-5)

    grid = GoalValues(cost, 0.5, UTM, np.array(goals), np.zeros(2, bool), ~free)
    evidence, remaining = grid.evidence(grid.to_map(np.array([(1.0, 0.0), (2.0, 0.0), (2.0, 1.0)])), np.inf)
    chance = np.exp(-cost[2, 1, 0] - cost[0, 2, 0]) * sums[2, 1] / sums[1, 0]
    np.testing.assert_allclose(evidence, np.log(chance) + 2 * MIN_COST, atol=5e-3)
    np.testing.assert_allclose(remaining, 0.5 * expected[2, 1], rtol=1e-2)


@pytest.mark.parametrize("origin", [HERE, UTM])
def test_paths_go_round_a_corner_at_walking_pace(origin):
    field = floor((5, 5, 80, 25), (60, 5, 80, 115), origin=origin)
    forecaster = MaxEntForecaster(origin.to_parent([(7, 11), (1, 1.5), (-40, 0)]))
    forecasts = forecaster.forecast(walking(((4, 1.5), (1, 0)), origin=origin), Context(field))
    paths = origin.to_local(forecasts.positions)
    assert paths.shape == (20, 26, 2) and forecasts.probability.sum() == pytest.approx(1)
    assert (field.at(paths) > 0).all() and np.median(paths[:, -1, 1]) > 7.5
    np.testing.assert_allclose(paths[:, 0], [(4, 1.5)] * 20, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(np.diff(paths[0], axis=0), axis=1), 0.4, atol=0.06)

    (agent, *_, probability, remaining), _ = forecasts.goals
    assert agent == 10 and probability > 0.9 and 11.5 < remaining < 16
    picture = forecasts.occupancy
    ahead, behind = (picture.cells[round(y / 0.2), round(x / 0.2)] for x, y in [paths[0, 12], (1.5, 10)])
    assert picture.origin == origin and behind == 0 < ahead <= picture.cells.max() <= 98


def test_a_fork_splits_the_modes_and_a_new_cost_closes_one_way():
    ring = floor((5, 40, 40, 82), (5, 40, 115, 52), (5, 70, 115, 82), (80, 40, 115, 82))
    forecaster, scene, dear = MaxEntForecaster([(11, 6.1)]), walking(((2, 6.1), (0.7, 0))), np.ones((1, 12, 12))
    dear[0, 6:, 4:8] = 3
    for cost, least, most in [(None, 0.2, 0.8), (CostMap(dear, 1.0), 0, 0)]:
        paths = forecaster.forecast(scene, Context(ring, cost)).positions
        through = paths[paths[:, -1, 0] > 5]
        assert len(through) > 15 and paths[0, -1, 0] > 7 and (ring.at(paths) > 0).all()
        assert least <= np.mean([np.interp(5, *path.T) > 6 for path in through]) <= most


def test_goals_are_found_down_both_arms_of_a_junction_and_solved_once(monkeypatch):
    context, forecaster = Context(floor((50, 5, 70, 80), (5, 60, 115, 80))), MaxEntForecaster()
    scene = walking(((6, 4), (0, 1)))
    first = forecaster.forecast(scene, context)
    _, x, y, probability, _ = first.goals.T
    assert min(probability[x < 5].sum(), probability[x > 7].sum()) > 0.25 and probability[y < 3].sum() < 0.05
    monkeypatch.delattr(Ground, "values")
    np.testing.assert_array_equal(forecaster.forecast(scene, Context(context.field)).positions, first.positions)


def test_no_sample_jumps_or_enters_a_wall_in_clutter():
    random = np.random.default_rng(0)
    cells = np.kron(random.random((12, 12)) < 0.25, np.full((10, 10), 100)).astype(np.int8)
    field = DistanceField(OccupancyMap(cells, 0.1))
    places = random.uniform(1, 11, (80, 2))
    people = [(place, (np.cos(k), np.sin(k))) for k, place in enumerate(places[field.at(places) > 0.3])]
    paths = MaxEntForecaster().forecast(walking(*people), Context(field)).positions
    on_map = ((paths > 0.2) & (paths < 11.8)).all(axis=2)
    assert len(paths) == 20 * len(people) and (field.at(paths)[on_map] > 0).all()
    assert np.linalg.norm(np.diff(paths, axis=1), axis=2).max() < 0.9


@pytest.mark.parametrize("rooms", [None, [], [(5, 5, 115, 115)]])
def test_velocity_is_kept_without_a_map_off_it_or_standing(rooms):
    scene, context = walking(((30, 5), (1, 0)), ((5, 5), (0, 0))), Context(None if rooms is None else floor(*rooms))
    forecaster = MaxEntForecaster([(9, 9)], steps=12)
    np.testing.assert_allclose(
        forecaster.forecast(scene, context).positions, ConstantVelocity().forecast(scene).positions
    )
    assert len(forecaster.forecast(walking(), context)) == 0


@pytest.mark.parametrize("settings", [{"goals": []}, {"goals": [(1, np.nan)]}, {"goals": "door"}, {"steps": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        MaxEntForecaster(**settings)
