"""The parameter reference page, made from the settings themselves."""

import json

from cs_control.scenarios.config import SCENARIOS

_INTRODUCTION = """# Parameters

<!-- Written by `make docs` from cs_control/scenarios/config.py. -->

Give these as `name:=value` to `ros2 launch`, `cs-control up` or `cs-control run`, or in a YAML file named by
`params_file:=`. The file holds `name: value` lines or ROS's `ros__parameters` layout; paths in it start at the file,
and arguments override it. An unknown name is an error. Those marked * can also be set on a wheeled robot's
controller while it drives; the rest are read at start-up.

A dash means that the scenario has no such parameter.
"""


def reference_page() -> str:
    names = dict.fromkeys(name for kind in SCENARIOS.values() for name in kind.model_fields)
    rows = [["name", *SCENARIOS, "meaning"], ["---"] * (len(SCENARIOS) + 2)]
    for name in names:
        fields = [kind.model_fields.get(name) for kind in SCENARIOS.values()]
        defaults = ["-" if f is None else "" if f.default is None else f"`{json.dumps(f.default)}`" for f in fields]
        meanings = dict.fromkeys(field.description or "" for field in fields if field)  # Only the arm's ever differs.
        rows.append(
            [
                f"`{name}`" + " *" * any(name in kind.tunable() for kind in SCENARIOS.values()),
                *defaults,
                " Arm: ".join(meanings),
            ]
        )
    return _INTRODUCTION + "".join(f"\n| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    print(reference_page())
