"""Arms for tests: the public ones without their meshes, random trees, and a URDF as a ROS package holds it."""

import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import trimesh

from cs_control.models.arm_scene import place_obstacles
from cs_control.models.chain import random_positions
from cs_control.world.solids import obstacle

PUBLIC = {
    "panda": ("franka_emika_panda/panda_nohand.xml", "attachment_site"),
    "ur5e": ("universal_robots_ur5e/ur5e.xml", "attachment_site"),
    "gen3": ("kinova_gen3/gen3.xml", "pinch_site"),
}


def without_meshes(data, name, folder):
    """The model's file, and its hand."""
    tree = ET.parse(data / "arms" / PUBLIC[name][0])
    for parent in tree.iter():
        parent[:] = [child for child in parent if child.tag != "mesh" and "mesh" not in child.attrib]
    tree.write(folder / f"{name}.xml")
    return folder / f"{name}.xml", PUBLIC[name][1]


def random_tree(seed, bodies=6):
    """Hinges and slides on skew axes, with branches, welded bodies, two joints in one body and every kind of drive."""
    rng, spec = np.random.default_rng(seed), mujoco.MjSpec()
    spec.option.integrator = (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_IMPLICITFAST)[seed % 2]
    spec.option.gravity = rng.normal(0, 6, 3)
    placed = [spec.worldbody]
    for k in range(bodies):
        parent = placed[rng.integers(max(0, k - 2), k + 1)]
        body = parent.add_body(name=f"b{k}", pos=rng.normal(0, 0.3, 3), quat=rng.normal(size=4))
        body.gravcomp = rng.choice([0, 0.7])
        box = {"size": rng.uniform(0.03, 0.1, 3), "pos": rng.normal(0, 0.1, 3), "quat": rng.normal(size=4)}
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, contype=0, conaffinity=0, **box)
        placed.append(body)
        for j in range(rng.choice([0, 1, 1, 1, 2]) if k else 1):
            joint = body.add_joint(name=f"j{k}_{j}", axis=rng.normal(size=3), pos=rng.normal(0, 0.1, 3))
            joint.type = mujoco.mjtJoint.mjJNT_SLIDE if rng.random() < 0.3 else mujoco.mjtJoint.mjJNT_HINGE
            joint.armature, joint.ref, joint.springref = rng.uniform(0.01, 0.2, 3)
            joint.damping[0], joint.stiffness[0] = rng.uniform(0, 2, 2)
            if rng.random() < 0.3:
                joint.actfrcrange, joint.actgravcomp = (-4, 4), rng.random() < 0.5
            drive = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            drive.gear[0], drive.forcerange = rng.uniform(0.5, 2), (-20, 25)
            if rng.random() < 0.5:
                drive.set_to_position(kp=rng.uniform(5, 30), kv=rng.uniform(1, 4))
                drive.ctrlrange = (-1, 1)
    return spec.compile()


def mj_step(model, state, control, steps=1):
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.act = np.split(state, [model.nq, model.nq + model.nv])
    data.ctrl = control
    mujoco.mj_step(model, data, steps)
    return np.concatenate([data.qpos, data.qvel, data.act])


def urdf_package(folder):
    """A 6-joint arm with mesh links, a fixed tool, a mimicking gripper and what ROS tools add. Returns its file."""
    package = folder / "src" / "test_arm_description"
    (package / "meshes").mkdir(parents=True)
    (package / "urdf").mkdir()
    trimesh.creation.cylinder(1000, 1000, 12).export(package / "meshes" / "link.stl")
    joints = [("0 0 1", 0.12, 0.06), ("0 1 0", 0.35, 0.05), ("0 1 0", 0.15, 0.04), ("0 0 1", 0.2, 0.035)]
    joints += [("0 1 0", 0.08, 0.03), ("0 0 1", 0.04, 0.025)]
    parts, offset = ['<link name="link0"/>'], 0.1
    for k, (axis, length, radius) in enumerate(joints, start=1):
        kind, mass = "continuous" if k == 6 else "revolute", 400 * length * radius
        reach = 3.0 if axis == "0 0 1" else 2.2
        parts.append(f"""
          <joint name="joint{k}" type="{kind}">
            <parent link="link{k - 1}"/><child link="link{k}"/><origin xyz="0 0 {offset}"/><axis xyz="{axis}"/>
            <limit lower="{-reach}" upper="{reach}" effort="{70 if k < 4 else 12}" velocity="{1.0 + 0.2 * k}"/>
          </joint>
          <link name="link{k}">
            <inertial>
              <origin xyz="0 0 {length / 2}"/><mass value="{mass}"/>
              <inertia ixx="{mass * length**2 / 10}" iyy="{mass * length**2 / 10}" izz="{mass * radius**2 / 2}"
                       ixy="0" ixz="0" iyz="0"/>
            </inertial>
            <visual><geometry><mesh filename="package://test_arm_description/meshes/absent.dae"/></geometry></visual>
            <collision><origin xyz="0 0 {length / 2}"/><geometry>
              <mesh filename="package://test_arm_description/meshes/link.stl"
                    scale="{radius / 1000} {radius / 1000} {0.9 * length / 1000}"/>
            </geometry></collision>
          </link>""")
        offset = length
    for side, mimic in ((1, ""), (-1, '<mimic joint="finger1"/>')):
        parts.append(f"""
          <joint name="finger{side}" type="prismatic">
            <parent link="link6"/><child link="finger{side}"/><origin xyz="0 {side * 0.015} 0.06"/>
            <axis xyz="0 {side} 0"/><limit lower="0" upper="0.03" effort="20" velocity="0.1"/>{mimic}
          </joint>
          <link name="finger{side}"><collision><geometry><box size="0.01 0.01 0.04"/></geometry></collision></link>""")
    path = package / "urdf" / "arm.urdf"
    path.write_text(f"""<?xml version="1.0"?>
        <robot name="test_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{"".join(parts)}
          <link name="tool0"/>
          <joint name="flange" type="fixed">
            <parent link="link6"/><child link="tool0"/><origin xyz="0 0 0.08" rpy="0 0 0.5"/>
          </joint>
          <ros2_control name="arm" type="system"><joint name="joint1"/></ros2_control>
        </robot>""")
    return path, "tool0"


def reaching_tasks(arm, count, seed, blocked=False):
    """Goals from random postures that touch nothing; if `blocked`, with a ball or box half way from home."""
    rng, data, tasks = np.random.default_rng(seed), arm.new_data(), []
    home = arm.hand_pose(data)[1]

    def gap(positions, obstacles):
        place_obstacles(data, [obstacle(row) for row in obstacles])
        data.model.geom_margin[:] = data.model.body_margin[:] = 0.01
        mujoco.mj_collision(data.model, arm.pose(data, positions))
        return data.contact.dist[arm.moving[data.contact.geom].any(axis=1)].min(initial=1)

    while len(tasks) < count:
        posture = random_positions(arm.ranges, 1, rng)[0]
        quaternion, position = arm.hand_pose(arm.pose(data, posture))
        size = [0.08] if len(tasks) % 2 else [0.14, 0.14, 0.14]
        obstacles = [[*((home + position) / 2).round(3).tolist(), *size]] if blocked else []
        if min(gap(posture, obstacles), gap(arm.home, obstacles)) > 0.002:
            goal = np.append(position, np.roll(quaternion, -1)).round(6).tolist()
            tasks.append({"goal": goal} | ({"obstacles": obstacles} if blocked else {}))
    return tasks
