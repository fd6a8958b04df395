"""These need ROS 2's own launch system, and the package built with colcon."""

from pathlib import Path

import pytest

launch_pytest = pytest.importorskip(
    "launch_pytest", reason="launch_pytest needs ROS 2; test_up.py runs the same checks"
)

import stories  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from probe import Probe  # noqa: E402

from launch import LaunchDescription  # noqa: E402


@pytest.fixture(params=["car", "planar", "arm"])
def scenario(request):
    return request.param


@launch_pytest.fixture
def nodes(scenario, tmp_path):
    launch_file = Path(__file__).parents[2] / "launch" / f"{scenario}.launch.py"
    arguments = [(name, str(value)) for name, value in stories.arguments(tmp_path, scenario).items()]
    return LaunchDescription([IncludeLaunchDescription(str(launch_file), launch_arguments=arguments)])


@pytest.mark.launch(fixture=nodes)
def test_it_moves_and_learns(scenario):
    with Probe() as probe:
        (stories.the_arm_reaches_and_learns_a_path if scenario == "arm" else stories.it_drives_and_learns_a_route)(
            probe
        )
