import re
from dataclasses import replace

import detours
import numpy as np
import pytest

from cs_control.irl.hand.learners import hand_learner
from cs_control.irl.hand.space import Postures, postures_of
from cs_control.planning.arm.route import RouteSearch
from cs_control.scenarios.arm import learning
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure
from cs_control.storage.costs import load_path_cost
from cs_control.world.polyline import modified_hausdorff
from cs_control.world.solids import HandGoal

SETTINGS = configure("arm", {})
ARM = load_arm(SETTINGS)


@pytest.fixture(scope="module")
def search():
    return RouteSearch(ARM)


def assert_the_weights_bend_the_route(search, cost):
    shown = detours.demonstrations(ARM, "over", 1, seed=5, scatter=0.02)[0]
    hand = ARM.hand_path(shown)
    flat = replace(cost, bumps=replace(cost.bumps, weights=0 * cost.bumps.weights))
    unseeded = replace(cost, paths=cost.paths[:, [20] * 41])
    taught, alone, zero = (
        modified_hausdorff(ARM.hand_path(search.find(shown[0], HandGoal(tuple(hand[-1])), given)), hand)
        for given in (cost, unseeded, flat)
    )
    assert max(taught, alone) < 0.03 < 0.1 < zero


def test_approximate_learns_from_joints(search, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_save_report", lambda *_: None)  # The next test draws one.
    detours.write(tmp_path / "joints.csv", ARM, detours.demonstrations(ARM, "over", 1, seed=0, scatter=0.02))
    text = learning.learn_hand([tmp_path / "joints.csv"], SETTINGS, "approximate", "gp", tmp_path / "cost", pytest.fail)
    assert "of 7 joints" in text
    assert_the_weights_bend_the_route(search, load_path_cost(tmp_path / "cost"))


def test_symmetric_learns_from_joints_and_is_scored_on_what_it_has_not_seen(search, tmp_path):
    detours.write(tmp_path / "joints.csv", ARM, detours.demonstrations(ARM, "over", 3, seed=0, scatter=0.01))
    counted = []

    def progress(steps, total):
        counted.extend([len(list(steps)), total])
        return []

    files, out = [tmp_path / "joints.csv"], tmp_path / "cost"
    text = learning.learn_hand(files, SETTINGS, "symmetric", "gp", out, pytest.fail, progress)
    assert "from 3 demonstrations; solved along 2 main directions of 7 joints" in text
    distance, likelihood = np.array(re.findall(r"on 1 held out.*: ([\d.]+).*against ([\d.]+)", text), float)
    assert distance[0] < distance[1] / 4
    assert likelihood[0] < likelihood[1]
    assert counted[0] == counted[1]
    assert (out / "report.png").read_bytes().startswith(b"\x89PNG")
    assert_the_weights_bend_the_route(search, load_path_cost(out))


def test_a_table_of_the_hand_among_joints_leaves_only_the_hand(search, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_save_report", lambda *_: None)
    first, second = detours.demonstrations(ARM, "over", 2, seed=0, scatter=0.01)
    files, said = [tmp_path / "joints.csv", tmp_path / "hand.csv"], []
    detours.write(files[0], ARM, [first, first[[0, 0, 0]]])
    detours.write(files[1], ARM, [second], hand=True)
    assert "of the hand's position" in learning.learn_hand(files, SETTINGS, "symmetric", "gp", tmp_path, said.append)
    assert "track 1" in said[0]
    assert "no joint positions" in said[1]
    assert_the_weights_bend_the_route(search, load_path_cost(tmp_path))


def test_postures_put_the_hand_where_mujoco_does_and_ignore_whole_turns():
    shown = detours.demonstrations(ARM, "wave", 2, seed=0)
    spun = [rows + np.linspace(2, 4, 80)[:, None] * np.eye(7)[6] for rows in shown]
    wrapped = [rows.copy() for rows in spun]
    wrapped[1][:, 6] = np.angle(np.exp(1j * spun[1][:, 6])) + 4 * np.pi
    postures = postures_of(ARM, spun)
    np.testing.assert_allclose(postures_of(ARM, wrapped).paths, postures.paths, atol=1e-9)
    np.testing.assert_allclose(postures.hand(postures.paths[0]), ARM.hand_path(postures.paths[0]), atol=1e-9)


def test_symmetric_sets_aside_joints_whose_main_directions_move_the_hand_alike():
    share = np.linspace(0, 1, 41)[:, None]
    bending = np.hstack([1.2 * share, np.tile(0.1 * np.sin(np.pi * share), 15)])

    def hand(angles):
        return np.pad(np.exp(1j * angles.cumsum(axis=1)).mean(axis=1)[:, None].view(float), ((0, 0), (0, 1)))

    assert "hand's position" in hand_learner("symmetric", hand(bending)[None], Postures(bending[None], hand)).summary()
