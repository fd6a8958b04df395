"""A scenario's processes as a `ros2 launch` description."""

import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from cs_control.ros.graph import Process, processes
from cs_control.scenarios.config import PARAMS_FILE, SCENARIOS, configure, parse_arguments, parse_value
from launch import LaunchContext, LaunchDescription


def launch_description(scenario: str) -> LaunchDescription:
    descriptions = {name: field.description for name, field in SCENARIOS[scenario].model_fields.items()}
    descriptions[PARAMS_FILE] = "A YAML file of any of these parameters."

    def start(context: LaunchContext) -> list[Node]:
        given = {
            name: parse_value(name, text) for name in descriptions if (text := context.launch_configurations[name])
        }
        # Inside another launch file, the command line holds that file's arguments, which are not ours to refuse.
        if f"{scenario}.launch.py" in (Path(word).name for word in sys.argv):
            given = parse_arguments(context.argv) | given
        return [_node(process) for process in processes(configure(scenario, given))]

    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in descriptions.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _node(process: Process) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        fatal = (process.essential or event.returncode == 2) and not context.is_shutdown
        return Shutdown(reason=f"the {process.name} ended") if fatal else None

    return Node(
        package=process.package,
        executable=process.executable,
        exec_name=process.name,
        namespace=process.namespace or None,
        parameters=[process.parameters],
        arguments=process.arguments,
        remappings=process.remappings,
        additional_env=process.environment,
        prefix=" ".join(process.prefix) or None,
        output="screen",
        on_exit=on_exit,
    )
