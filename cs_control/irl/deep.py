"""Deep maximum-entropy IRL (Wulfmeier, Ondruska and Posner, 2015), with a table for what is special about a place."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt, gaussian_filter
from torch import nn

from cs_control.irl.demonstrations import CELL, LearningGrid
from cs_control.irl.maxent import MAX_COST, MIN_COST, likelihood
from cs_control.world.cost_map import NEUTRAL, CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.occupancy import OccupancyMap

_USUAL_COST = 6.0  # per cell length, where nothing has been learned
_BLUR = 0.4  # m
_ANCHOR = 1e-3
_MARGIN, _MARGIN_REACH = 0.2, 1.0  # a share of the cost, and the metres from a demonstration at which all of it applies
_BATCH = 6  # paths in one step
_VISITS = 24  # steps that each path takes part in


class CostNetwork(nn.Module):
    """Cost per cell: a convolutional network over the map, plus a blurred table."""

    def __init__(self, grid: LearningGrid) -> None:
        super().__init__()
        features = np.stack([grid.passable, np.clip(grid.clearance, 0, 2) / 2]).astype(np.float32)
        self._features = torch.from_numpy(features - 0.5)[None].contiguous(memory_format=torch.channels_last)
        head = nn.Conv2d(8, 1, 1, bias=False)
        nn.init.zeros_(head.weight)
        self.network = nn.Sequential(
            nn.Conv2d(2, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 8, 3, padding=2, dilation=2), nn.ReLU(), head
        )
        self.table = nn.Parameter(torch.zeros(grid.passable.shape))

    def forward(self) -> torch.Tensor:
        style = self.network(self._features)[0]
        place = _Blur.apply(self.table)
        usual = math.log(math.expm1(_USUAL_COST - MIN_COST))
        return MIN_COST + nn.functional.softplus(usual + style - style.mean() + place)


class _Blur(torch.autograd.Function):
    """A Gaussian blur, which is its own adjoint. SciPy's is several times faster than a one-channel convolution."""

    @staticmethod
    def forward(_context: object, values: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(gaussian_filter(values.detach().numpy(), _BLUR / CELL, mode="constant", truncate=3))

    @staticmethod
    def backward(context: object, *gradients: torch.Tensor) -> torch.Tensor:
        return _Blur.forward(context, gradients[0])


class DeepMaxEnt:
    """Learns one cost from `paths`. The same grid, paths and seed give the same cost."""

    def __init__(self, grid: LearningGrid, paths: Sequence[np.ndarray], seed: int = 0) -> None:
        self._grid, self._paths, self._random = grid, paths, np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.model = CostNetwork(grid)
        # A large epsilon stops Adam from blowing tiny gradients up into ripples far from any lesson.
        table = {"params": [self.model.table], "lr": 0.3, "eps": 1e-3}
        self._optimiser = torch.optim.Adam([table, {"params": self.model.network.parameters(), "lr": 1e-3}])
        self.steps = _VISITS * math.ceil(len(paths) / _BATCH)

        # Entropy favours open space, so a demonstrated route can be likely and yet not the cheapest.
        # Making all other ground look cheaper in training forces a margin.
        untrodden = np.ones(grid.passable.shape, bool)
        untrodden[tuple(np.vstack(paths).T)] = False
        away = np.minimum(CELL * distance_transform_edt(untrodden) / _MARGIN_REACH, 1)
        self._discount = torch.from_numpy((1 - _MARGIN * away).astype(np.float32))

    def train(self) -> Iterator[float]:
        """Take `steps` steps, yielding each batch's negative log-likelihood per move."""
        for _ in range(_VISITS):
            for batch in np.array_split(self._random.permutation(len(self._paths)), self.steps // _VISITS):
                yield self._step([self._paths[k] for k in batch])

    def _step(self, batch: list[np.ndarray]) -> float:
        cost = self.model()
        seen = MIN_COST + (cost - MIN_COST) * self._discount
        blocked = np.where(self._grid.passable, np.clip(seen.detach().double().numpy(), MIN_COST, MAX_COST), np.inf)
        loss, gradient = likelihood(blocked, batch, tolerance=1e-3)
        # The sum's gradient in `seen` is the likelihood's, so nothing is differentiated through the planner.
        surrogate = (seen * torch.from_numpy(gradient).float()).sum() * len(self._paths) / len(batch)
        self._optimiser.zero_grad()
        (surrogate + _ANCHOR * ((cost - _USUAL_COST) ** 2).sum()).backward()
        self._optimiser.step()
        return loss / sum(len(path) - 1 for path in batch)

    def cost_map(self) -> CostMap:
        """The cost for planning: what is left after the part that only pays for the paths' entropy."""
        entropy = MIN_COST - 0.1
        with torch.no_grad():
            relative = (self.model().numpy() - entropy) / (_USUAL_COST - entropy)
        return CostMap(np.where(self._grid.passable, relative, NEUTRAL).astype(np.float32), CELL, self._grid.origin)


def warm_up() -> None:
    """Learn a toy lesson, so that torch's lazy imports and the compiled loops are ready for a real one."""
    grid = LearningGrid(DistanceField(OccupancyMap(np.zeros((16, 16), np.int8), CELL)))
    next(DeepMaxEnt(grid, grid.match(np.array([[0.7, 0.7], [2.5, 2.5]])).paths).train())
