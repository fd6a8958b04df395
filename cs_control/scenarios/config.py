"""Each scenario's parameters. Launch arguments, ROS parameters and the reference page all come from here."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cs_control.costs.weights import NavigationWeights
from cs_control.errors import InputError
from cs_control.models.robots import Car, Planar, WheeledRobot
from cs_control.settings import Settings, unknown_name
from cs_control.storage.share import shared_file
from cs_control.storage.text import read_yaml


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path | int) else value


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _pose(value: Any) -> Any:
    if not (isinstance(value, list | tuple) and len(value) in (2, 3)):
        raise ValueError("write it as [x,y] or [x,y,yaw]")
    return value


FilePath = Annotated[Path, BeforeValidator(_as_text), AfterValidator(_absolute)]
Place = Annotated[tuple[float, ...], BeforeValidator(_pose)]

HALL_START, HALL_GOAL = (2.5, 3.0, 0.0), (17.5, 3.0)


class Scenario(Settings):
    """What every scenario has."""

    name: ClassVar[str]

    sim: bool = True
    """Start the simulator. `false` is for a real robot: wall time, low speed, no default goal."""
    controller: bool = True
    """Start the controller."""
    rviz: bool | None = None
    """Start RViz. By default, if it is installed and there is a screen."""
    viewer: bool | None = None
    """Start the browser viewer. By default, in simulation when RViz is not started."""
    viewer_port: int = Field(8080, ge=1, le=65535)
    """The viewer's port on 127.0.0.1; the next free one if it is taken."""
    namespace: str = Field("", pattern=r"^(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?$")
    """ROS namespace of all nodes and topics."""
    state_dir: FilePath | None = None
    """Where lessons are kept. By default `~/.local/state/cs_control`."""
    cost: FilePath | None = None
    """A folder written by `cs-control learn`. Live lessons are learned on top of it."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Seed of everything random."""
    solver: Literal["mppi", "cem", "shooting", "ilqr"] = "mppi"
    """The optimiser inside MPC: `mppi`, `cem`, `shooting` or `ilqr`."""
    samples: int = Field(512, ge=16, le=100_000)
    """Rollouts in each iteration of a sampling solver."""
    horizon: int = Field(56, ge=8, le=1000)
    """Steps that a plan looks ahead."""
    dt: float = Field(0.05, ge=0.005, le=0.25)
    """Length of one step, s."""
    delay: float = Field(0.0, ge=0, le=2)
    """Time from a command to the wheels, s. The simulator adds it and the controller plans for it."""


class Wheeled(Scenario, NavigationWeights, WheeledRobot):
    map: FilePath | None = None
    """ROS map YAML. By default the built-in hall, or with `sim:=false` whatever arrives on `map`."""
    start: Place | None = None
    """The simulated robot's `[x,y,yaw]`. By default the hall's west end, or your map's most open place."""
    goal: Place | None = None
    """`[x,y]` or `[x,y,yaw]`. Only the built-in hall has a default, which `null` turns off."""
    walkers: int = Field(0, ge=0, le=500)
    """Simulated people. The built-in hall has 4."""
    tracks: FilePath | None = None
    """A table of `t,id,x,y` to replay instead of walkers."""
    forecaster: Literal["constant_velocity", "none"] = "constant_velocity"
    """`constant_velocity`, or `none`, with which the controller does not see people."""
    map_frame: str = Field("map", min_length=1)
    """The frame of the map, odometry, goals, tracks and demonstrations."""
    stamped_cmd_vel: bool = True
    """Send `TwistStamped` on `cmd_vel`; `false` sends `Twist`."""

    @model_validator(mode="after")
    def _one_kind_of_people(self) -> Self:
        if self.tracks and self.walkers:
            raise ValueError("give tracks or walkers, not both")
        return self


class CarScenario(Car, Wheeled):
    name = "car"


class PlanarScenario(Planar, Wheeled):
    name = "planar"


SCENARIOS: dict[str, type[Wheeled]] = {kind.name: kind for kind in (CarScenario, PlanarScenario)}
PARAMS_FILE = "params_file"


def configure(scenario: str, values: Mapping[str, Any]) -> Wheeled:
    """Validate users' values, and fill in the defaults that depend on others."""
    if scenario not in SCENARIOS:
        raise unknown_name("scenario", scenario, SCENARIOS)
    kind, given = SCENARIOS[scenario], dict(values)
    if PARAMS_FILE in given:
        given = _read_parameters(Path(given.pop(PARAMS_FILE)).expanduser()) | given
    settings = kind.parse(given)
    implied: dict[str, Any] = {}
    if not settings.sim:
        implied = {"max_speed": 0.5} | ({"max_yaw_rate": 1.0} if kind is PlanarScenario else {})
    elif settings.map is None:
        implied = {"map": shared_file("sim/maps/hall.yaml"), "start": HALL_START, "goal": HALL_GOAL}
        implied["walkers"] = 0 if settings.tracks else 4
    return kind.parse(implied | given)


def parse_arguments(arguments: Iterable[str]) -> dict[str, Any]:
    """Split `name:=value` words."""
    pairs = []
    for argument in arguments:
        name, found, text = argument.partition(":=")
        if not (found and name and text):
            raise InputError(f"{argument!r} is not of the form name:=value")
        pairs.append((name, text))
    return {name: parse_value(name, text) for name, text in pairs}


def parse_value(name: str, text: str) -> Any:
    """A list for the parameters that take one. All else stays text, for its own field to convert."""
    field = next((kind.model_fields[name] for kind in SCENARIOS.values() if name in kind.model_fields), None)
    if field is None or Place not in get_args(field.annotation):
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise InputError(f"{name}:={text} is not a list such as [1.5,2]") from None


def _read_parameters(path: Path) -> dict[str, Any]:
    """Plain `name: value` lines, or ROS's `node: ros__parameters:` layout. Relative paths start at the file."""
    content = read_yaml(path)
    values: dict[str, Any] = {}
    for key, value in content.items():
        nested = isinstance(value, dict) and isinstance(value.get("ros__parameters"), dict)
        values |= value["ros__parameters"] if nested else {key: value}
    for kind in SCENARIOS.values():
        for name, field in kind.model_fields.items():
            if FilePath in get_args(field.annotation) and values.get(name) is not None:
                values[name] = path.absolute().parent / Path(str(values[name])).expanduser()
    return values
