import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cs_control.cli.arguments import Out


class Method(StrEnum):
    DEEP = "deep"


def learn(
    method: Annotated[Method, typer.Argument(help="deep: maximum-entropy IRL with a network and a per-cell table.")],
    demos: Annotated[list[Path], typer.Argument(help="Tables of t,id,x,y in seconds and map-frame metres.")],
    out: Out,
    map_file: Annotated[Path | None, typer.Option("--map", help="ROS map YAML; without one, open ground.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
) -> None:
    """Learn a cost map from demonstrations, for use as cost:=OUT."""
    from rich.console import Console
    from rich.progress import track

    from cs_control.scenarios.learning import read_course, write_learned
    from cs_control.storage.costs import KIND
    from cs_control.storage.results import DESCRIPTION, check_output

    check_output(out, DESCRIPTION, KIND)
    course = read_course(demos, map_file)
    for reason in course.skipped[:5]:
        print(f"skipped {reason}", file=sys.stderr)

    from cs_control.irl.deep import DeepMaxEnt

    learner = DeepMaxEnt(course.grid, course.paths, seed)
    losses = list(track(learner.train(), "learning", learner.steps, console=Console(stderr=True), transient=True))
    write_learned(course, learner.cost_map(), out)
    unusable = sum(demonstration.unusable for demonstration in course.demonstrations)
    print(
        f"learned from {len(course.demonstrations)} demonstrations ({len(course.skipped)} skipped, {unusable} points "
        f"off the map or on obstacles)\nnegative log-likelihood per move: {losses[0]:.2f} to {losses[-1]:.2f}\n"
        f"see {out / 'report.png'}, and drive with cost:={out}"
    )
