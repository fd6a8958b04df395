"""`cs-control tune` with its default effort: from weights that were set badly, and from the defaults in a crowd."""

import subprocess
import sys

for name, arguments in (
    ("poor", ["solver:=ilqr", "effort_weight:=15", "progress_weight:=0.3"]),
    ("crowd", ["walkers:=12"]),
):
    print(*arguments, flush=True)
    command = [sys.executable, "-m", "cs_control.cli.main", "tune", "car", *arguments, "--held-out", "30"]
    subprocess.run([*command, "--out", f"out/tuned_{name}"], check=False)
