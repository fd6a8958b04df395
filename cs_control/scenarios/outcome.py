"""How any episode went."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cs_control.scenarios.config import Scenario

SUMMARY = "summary.json"


@dataclass(kw_only=True)
class Outcome:
    outcome: str = "out of time"
    arrived: bool = False
    collisions: int = 0
    solve_seconds: list[float] = field(default_factory=list)

    @property
    def success(self) -> bool:
        return self.arrived and not self.collisions

    def count_contacts(self, count: int) -> None:
        self.collisions = int(count)
        if count:
            self.outcome += f", after {count} contact{'s' * (self.collisions > 1)}"

    def _summary(self, settings: Scenario, seconds: float, **own: Any) -> dict[str, Any]:
        p50, p99 = np.percentile(1e3 * np.array(self.solve_seconds or [0.0]), [50, 99]).round(3).tolist()
        first = {"success": self.success, "outcome": self.outcome, "collisions": self.collisions}
        last = {"solve_ms_p50": p50, "solve_ms_p99": p99, "scenario": settings.name}
        return first | {"time_s": round(seconds, 3)} | own | last | {"settings": settings.model_dump(mode="json")}
