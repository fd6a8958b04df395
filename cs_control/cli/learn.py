import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cs_control.cli.arguments import Out
from cs_control.errors import InputError


class Method(StrEnum):
    DEEP = "deep"
    CIOC = "cioc"


class Form(StrEnum):
    GP = "gp"
    LINEAR = "linear"


_METHODS = "deep: maximum-entropy IRL on a grid. cioc: continuous inverse optimal control, for arms too."
_DEMOS = "Tables of t,id,x,y in seconds and metres. For an arm: t,id,x,y,z, a column for each joint, or a bag."


def learn(
    method: Annotated[Method, typer.Argument(help=_METHODS)],
    demos: Annotated[list[Path], typer.Argument(help=_DEMOS)],
    out: Out,
    map_file: Annotated[Path | None, typer.Option("--map", help="ROS map YAML; without one, open ground.")] = None,
    model: Annotated[Path | None, typer.Option(help="cioc: the arm's MJCF or URDF, if not the built-in one.")] = None,
    end_effector: Annotated[str | None, typer.Option(help="cioc: the arm's hand, a site or body.")] = None,
    traffic: Annotated[
        list[Path] | None, typer.Option(help="cioc: the other cars' tracks, to learn a driving style. May be repeated.")
    ] = None,
    form: Annotated[Form, typer.Option(help="cioc: a Gaussian process, or linear in fixed bumps.")] = Form.GP,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
) -> None:
    """Learn a cost from demonstrations, for use as cost:=OUT."""
    from cs_control.storage.results import DESCRIPTION, check_output

    check_output(out, DESCRIPTION, "demonstration_count")
    if method is Method.CIOC:
        _cioc(demos, out, map_file, {"model": model, "end_effector": end_effector}, traffic or [], form)
    elif model or end_effector or traffic:
        raise InputError("--model, --end-effector and --traffic are for the method cioc")
    else:
        _deep(demos, out, map_file, seed)
    print(f"see {out / 'report.png'}, and use it as cost:={out}")


def _warn(text: str) -> None:
    print(text, file=sys.stderr)


def _deep(demos: list[Path], out: Path, map_file: Path | None, seed: int) -> None:
    from rich.console import Console
    from rich.progress import track

    from cs_control.scenarios.learning import read_course, write_learned

    course = read_course(demos, map_file)
    for reason in course.skipped[:5]:
        _warn(f"skipped {reason}")

    from cs_control.irl.deep import DeepMaxEnt

    learner = DeepMaxEnt(course.grid, course.paths, seed)
    losses = list(track(learner.train(), "learning", learner.steps, console=Console(stderr=True), transient=True))
    write_learned(course, learner.cost_map(), out)
    unusable = sum(demonstration.unusable for demonstration in course.demonstrations)
    print(
        f"learned from {len(course.demonstrations)} demonstrations ({len(course.skipped)} skipped, {unusable} points "
        f"off the map or on obstacles)\nnegative log-likelihood per move: {losses[0]:.2f} to {losses[-1]:.2f}"
    )


def _cioc(
    demos: list[Path], out: Path, map_file: Path | None, arm: dict[str, object], traffic: list[Path], form: Form
) -> None:
    from rich.console import Console

    from cs_control.scenarios import cioc
    from cs_control.scenarios.config import ArmScenario, configure_as
    from cs_control.storage.tracks import read_trips

    arm = {name: value for name, value in arm.items() if value}
    on_the_ground = bool(map_file or traffic) or (cioc.axes_of(demos[0]) == 2 and not arm)
    if arm and (map_file or traffic):
        raise InputError("--map and --traffic are for wheeled robots, and --model and --end-effector for arms")
    with Console(stderr=True).status("learning"):
        if traffic:
            what, (count, fit) = "a driving style", cioc.learn_driving(demos, traffic, out)
        elif on_the_ground:
            trips = [(path, trip) for path in demos for trip in read_trips(path).tracks]
            what, (count, fit) = "a cost map", cioc.learn_ground(trips, map_file, form.value, out, _warn)
        else:
            settings = configure_as(ArmScenario, arm)
            what, (count, fit) = "a cost for the hand", cioc.learn_hand(demos, settings, form.value, out, _warn)
    print(f"learned {what} from {count} demonstrations; log-likelihood per step {fit.log_likelihood:.2f}")
    if fit.regulariser > 1e-3:
        _warn(f"no such cost makes the demonstrations locally optimal: the regulariser stayed at {fit.regulariser:.2g}")
