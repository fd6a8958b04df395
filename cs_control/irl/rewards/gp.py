"""A Gaussian process through inducing points, with a learned kernel (GPIRL: Levine, Popović and Koltun, 2011)."""

import numpy as np
import torch

from cs_control.irl.rewards.model import RewardModel, Tensors
from cs_control.world.feature_cost import kernel

_FEWEST, _MOST = 64, 256  # inducing points
_KERNEL_ENTRIES = 2_000_000  # with many rows, fewer points keep a step quick
_JITTER = 1e-2
_SHARPEST = 40.0  # the largest scale; beyond it float32 rounding would outgrow the jitter
_AMPLITUDE = 3.0
_RATES = (0.2, 0.15, 0.1)  # of the costs, the kernel and the warp


class GaussianProcess(RewardModel):
    """The costs at the points are the kernel's Cholesky factor times `white`, whose prior is a unit normal."""

    method = "gp"

    def __init__(self, features: np.ndarray, visits: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(features, visits, random)
        count = features.shape[1]
        self.points = self.features[self._inducing_rows(features, visits)]
        self.white = self.parameter(np.zeros(len(self.points)), _RATES[0])
        self.log_scales = self.parameter(np.full(count, np.log(4 / count**0.5 / _SHARPEST)), _RATES[1])
        self.log_slopes = self.parameter(np.zeros(count), _RATES[2])
        self.middles = self.parameter(np.zeros(count), _RATES[2])

    def _inducing_rows(self, features: np.ndarray, visits: np.ndarray) -> list[int]:
        """As many distinct rows as were demonstrated, within limits. Each is drawn far from those before it."""
        wanted = max(_FEWEST, min(int(np.count_nonzero(visits)), _KERNEL_ENTRIES // len(features), _MOST))
        pool = np.unique(self.random.choice(len(features), 16 * _MOST, p=self.importance))
        places = features[pool] * self.gain.cpu().numpy()
        rows: list[int] = []
        gaps = np.full(len(pool), 1e9)
        while len(rows) < wanted and gaps.max() > 0:
            odds = gaps * self.importance[pool]
            chosen = self.random.choice(len(pool), p=odds / odds.sum())
            rows.append(int(pool[chosen]))
            gaps = np.minimum(gaps, ((places - places[chosen]) ** 2).sum(axis=1))
        return rows

    def arrays(self) -> tuple[Tensors, torch.Tensor]:
        scales = _SHARPEST * self.log_scales.sigmoid()
        arrays = {
            "points": self.points,
            "middles": self.centre + self.middles / self.gain.clip(min=1e-6) * (self.gain > 0),
            "slopes": self.log_slopes.exp() * self.gain / 2,
            "scales": scales,
            "bias": self.bias,
        }
        covariance = kernel(torch, self.points, arrays) + _JITTER * torch.eye(len(self.points), device=self.device)
        factor = torch.linalg.cholesky(covariance)
        arrays["weights"] = _AMPLITUDE * torch.linalg.solve_triangular(factor.T, self.white[:, None], upper=True)[:, 0]
        prior = torch.cat([self.white, self.log_slopes, self.middles]).square().sum() / 2
        return arrays, prior + (scales**2).log1p().sum()
