"""A weighted sum of features (Ziebart and others, 2008)."""

import numpy as np
import torch

from cs_control.irl.rewards.model import RewardModel, Tensors

_RATE = 0.5
_DECAY = 0.05


class Linear(RewardModel):
    method = "linear"

    def __init__(self, features: np.ndarray, visits: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(features, visits, random)
        count = features.shape[1]
        self.weights = self.parameter(np.zeros(count), _RATE / count**0.25)

    def arrays(self) -> tuple[Tensors, torch.Tensor]:
        weights = self.weights * self.gain
        return {"weights": weights, "bias": self.bias - self.centre @ weights}, _DECAY * (self.weights**2).sum()
