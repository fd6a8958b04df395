import importlib.util

import pytest


class WithoutRos(pytest.File):
    def collect(self):
        pytest.skip("rclpy is not installed")


def pytest_pycollect_makemodule(module_path, parent):
    return None if importlib.util.find_spec("rclpy") else WithoutRos.from_parent(parent, path=module_path)
