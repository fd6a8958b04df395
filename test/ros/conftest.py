import importlib.util
from pathlib import Path

import pytest


class WithoutRos(pytest.File):
    def collect(self):
        pytest.skip("rclpy is not installed")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs every test that starts nodes, in turn, while the other does the rest."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("nodes"))


def pytest_pycollect_makemodule(module_path, parent):
    return None if importlib.util.find_spec("rclpy") else WithoutRos.from_parent(parent, path=module_path)
