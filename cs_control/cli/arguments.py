"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Scenario = Annotated[str, typer.Argument(help="car, planar or arm.", show_default=False)]
Parameters = Annotated[
    list[str] | None,
    typer.Argument(metavar="[name:=value]...", help="Parameters, as for ros2 launch; see docs/parameters.md."),
]
Out = Annotated[Path, typer.Option(help="A new or empty folder, or an earlier output of this command.")]
