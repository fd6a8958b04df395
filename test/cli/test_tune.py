import json

import yaml
from support import room, saved

from cs_control.scenarios.tuning import run_trial


def test_a_poor_weight_is_mended_and_the_file_holds_the_robot_but_not_the_task(cs_control, tmp_path):
    task = {"map": saved(room(5, 3), tmp_path), "start": "[1,1.5,0]", "goal": "[3,1.5]", "solver": "ilqr"}
    given = [f"{name}:={value}" for name, value in (task | {"effort_weight": 40, "horizon": 20}).items()]
    effort = "--weight", "effort_weight", "--generations", 2, "--episodes", 1, "--held-out", 2, "--workers", 1
    assert cs_control("tune", "planar", *given, *effort, "--out", "tuned") == (0, "")

    values = yaml.safe_load((tmp_path / "tuned/params.yaml").read_text())
    assert values.keys() == {"effort_weight", "horizon", "solver"} and values["effort_weight"] < 20
    assert cs_control("run", "planar", "params_file:=tuned/params.yaml", *given[:3], "seed:=99", "--out", "run")[0] == 0
    poor = run_trial("planar", task | {"start": [1, 1.5, 0], "goal": [3, 1.5], "effort_weight": 40, "horizon": 20})
    assert json.loads((tmp_path / "run/summary.json").read_text())["time_s"] < 0.9 * poor.seconds

    status, errors = cs_control("tune", "planar", "--weight", "efort_weight", "--out", "tuned")
    assert (status, "did you mean 'effort_weight'" in errors) == (2, True)
