"""judo's MPPI reaching with the same arm, with no collision cost. `arm_cycle.py` runs this in judo's environment."""

import sys
import time
import xml.etree.ElementTree as ET
from unittest import mock

import mujoco
import numpy as np
from judo.controller import Controller, ControllerConfig
from judo.optimizers import MPPI, MPPIConfig
from judo.tasks.base import Task, TaskConfig

path, hand, samples, steps = *sys.argv[1:3], *map(int, sys.argv[3:])
tree = ET.parse(path)
ET.SubElement(ET.SubElement(tree.getroot(), "sensor"), "framepos", objtype="site", objname=hand, name="hand")
tree.write(path := f"{path}.judo.xml")


class Reach(Task[TaskConfig]):
    name, config_t = "reach", TaskConfig

    def reward(self, states, sensors, controls, system_metadata=None):
        return -np.sum((sensors - (0.4, 0.2, 0.4)) ** 2, axis=(1, 2)) - 1e-3 * np.sum(states**2, axis=(1, 2))

    def reset(self):
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)

    def optimizer_warm_start(self):
        return self.model.key_ctrl[0]


with mock.patch("judo.tasks.base.download_and_extract_meshes"):  # They are for its own tasks.
    task = Reach(path)
task.reset()
optimizer = MPPI(MPPIConfig(num_rollouts=samples, num_nodes=8), task.nu)
controller, seconds = Controller(ControllerConfig(horizon=(steps - 1e-6) * task.dt), task, optimizer), []
for _ in range(15):
    started = time.perf_counter()
    controller.update_action()
    seconds.append(time.perf_counter() - started)
assert controller.states.shape[:2] == (samples, steps)
print(1e3 * np.median(seconds))
