import casadi as ca
import mujoco
import numpy as np
import pytest
from arms import urdf_package, without_meshes

from cs_control.costs import proximity
from cs_control.errors import InputError
from cs_control.models.arm import Arm
from cs_control.models.arm_scene import OBSTACLE, place_obstacles
from cs_control.models.arm_settings import ArmSettings
from cs_control.models.chain import random_positions
from cs_control.models.joint_motion import joint_model
from cs_control.models.planar_arm import planar_arm_mjcf
from cs_control.planning.arm.clearance import Clearance
from cs_control.planning.problem import Problem
from cs_control.simulation.arm import ArmSimulator
from cs_control.storage.arms import read_description
from cs_control.storage.share import shared_file
from cs_control.world.solids import Solid, obstacle


def load(path, **settings):
    return Arm(read_description(path), ArmSettings(**settings))


def edited(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


def test_a_urdf_keeps_its_tool_limits_and_meshes(tmp_path):
    arm = load(urdf_package(tmp_path)[0])
    assert (arm.hand_name, arm.names) == ("tool0", [f"joint{k}" for k in range(1, 7)])
    np.testing.assert_allclose(arm.hand_path([np.zeros(6)]), [(0, 0, 1.08)], atol=1e-12)
    np.testing.assert_allclose(arm.max_speed, [1.2, 1.4, 1.5, 1.5, 1.5, 1.5])
    assert arm.max_torque.tolist() == [70, 70, 70, 12, 12, 12]
    assert arm.ranges[[1, 5]].tolist() == [[-2.2, 2.2], [-np.inf, np.inf]]
    clearance = Clearance(arm)
    clearance.set_obstacles([obstacle([0.09, 0, 0.4, 0.02])])  # 2 cm from the second link, a mesh 5 cm in radius.
    assert clearance.room(np.zeros(6)) == pytest.approx(0.02, abs=2e-3)


@pytest.mark.parametrize("attribute", ["meshdir", "assetdir"])
@pytest.mark.parametrize("included", [False, True])
def test_an_mjcfs_meshes_are_found(tmp_path, attribute, included):
    package = urdf_package(tmp_path)[0].parents[1]
    assets = f'<compiler {attribute}="meshes"/><asset><mesh file="link.stl" scale="3e-5 3e-5 3e-5"/></asset>'
    mjcf = planar_arm_mjcf(2).replace("<worldbody>", f"{assets}<worldbody>")
    (package / "arm.xml").write_text(mjcf.replace("<site", '<geom type="mesh" mesh="link" pos="0.6 0 0"/><site'))
    (package / "scene.xml").write_text('<mujoco><include file="arm.xml"/></mujoco>')
    arm = load(package / ("scene.xml" if included else "arm.xml"))
    clearance = Clearance(arm)
    clearance.set_obstacles([obstacle([1.1, 0, 0.1, 0.02])])
    assert clearance.room(np.zeros(2)) == pytest.approx(0.015, abs=1e-3)
    ArmSimulator(arm, arm.home).step()


def test_a_package_is_found_in_a_sourced_workspace(tmp_path, monkeypatch):
    path = urdf_package(tmp_path)[0]
    alone = path.rename(tmp_path / "arm.urdf")
    (tmp_path / "src").rename(tmp_path / "share")
    with pytest.raises(InputError, match=r"package://test_arm_description/meshes/link\.stl, which is missing"):
        load(alone)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")
    assert load(alone).model.nmesh


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_saved_on_windows_is_the_same(tmp_path, encoding):
    path = urdf_package(tmp_path)[0]
    plain = load(path).fingerprint
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert load(path).fingerprint == plain


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('xyz="0 0 0.08"', 'xyz="0 0 ${tool}"', "xacro template"),
        ("</robot>", "", "not valid XML"),
        ('"joint6" type="continuous">', '"joint6" type="continuous"><mimic joint="joint5"/>', "'joint6' is tied"),
        ('"joint1" type="revolute"', '"joint1" type="floating"', "free joint .*'link1'"),
        ('<child link="tool0"/>', '<child link="nothing"/>', "MuJoCo cannot load"),
    ],
)
def test_a_urdf_that_cannot_be_used_says_why(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(edited(urdf_package(tmp_path)[0], old, new))


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("<worldbody>", '<asset><mesh file="gone.stl"/></asset><worldbody>', {}, r"mesh .*gone\.stl, which is missing"),
        ('name="joint1" axis', 'name="joint1" type="ball" axis', {}, "ball joint 'joint1'"),
        ("<actuator>", '<equality><joint joint1="joint1" joint2="joint0"/></equality><actuator>', {}, "is tied"),
        ("hand", "hand", {"end_effector": "hnad"}, "unknown end_effector 'hnad'; did you mean 'hand'"),
        ("hand", "hand", {"end_effector": "world"}, "0 joints move"),
    ],
)
def test_an_mjcf_that_cannot_be_used_says_why(tmp_path, old, new, settings, message):
    (tmp_path / "arm.xml").write_text(planar_arm_mjcf(3).replace(old, new))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "arm.xml", **settings)


def test_a_bare_link_gets_a_capsule_in_planner_and_simulator(data, tmp_path):
    arm = load(without_meshes(data, "panda", tmp_path)[0])
    ball = [obstacle([0, 0, 0.5, 0.01])]  # Between the shoulder and the elbow.
    clearance, simulator = Clearance(arm), ArmSimulator(arm, arm.home)
    assert clearance.room(arm.home) == clearance.comfort
    for world in (clearance, simulator):
        world.set_obstacles(ball)
    simulator.step()
    assert clearance.room(arm.home) < 0
    assert simulator.contacts.count == 1


@pytest.mark.parametrize(("size", "tolerance"), [([0.1], 1e-4), ([0.1, 0.2, 0.15, 1, 2, 3, 4], 0.012)])
def test_the_costs_gaps_are_mujocos(size, tolerance):
    arm, solid = load(shared_file("sim/arms/arm.xml")), obstacle([0.3, 0.2, 0.6, *size])
    data, q = arm.new_data(), ca.SX.sym("q", 7)
    far = [Solid("sphere", (9.0, k, 0.0), (0.1,) * 3) for k in range(5)]
    slots = proximity.obstacle_slots([*far, solid], np.zeros((1, 3)))
    nearest = ca.Function("nearest", [q], [ca.mmin(proximity.gaps(arm, q, ca.SX(slots))[0])])
    place_obstacles(data, [solid])
    for positions in random_positions(arm.ranges, 100, np.random.default_rng(0)):
        arm.pose(data, positions)
        target = data.geom(f"{OBSTACLE} 0").id
        true = min(mujoco.mj_geomDistance(data.model, data, g, target, 2, None) for g in arm.geoms if arm.moving[g])
        assert true < 0 or float(nearest(positions)) == pytest.approx(true, abs=tolerance)


def test_no_control_takes_a_joint_past_its_limits():
    arm, rng = load(shared_file("sim/arms/arm.xml")), np.random.default_rng(0)
    problem = Problem(joint_model(arm, 0.04), [], 300)
    for _ in range(10):
        controls = np.repeat(rng.choice([-50.0, 50.0], (3, 7)), 100, axis=0)
        positions, speeds = np.hsplit(problem.rollout(np.append(arm.home, np.zeros(7)), controls).states, 2)
        assert ((arm.ranges[:, 0] < positions) & (positions < arm.ranges[:, 1])).all()
        assert np.min(np.abs(np.abs(positions) - arm.ranges[:, 1])) < 0.01
        assert 0.95 < np.max(np.abs(speeds) / arm.max_speed) < 1
