"""A network of 1 x 1 convolutions, that is a perceptron on each row (Wulfmeier, Ondruska and Posner, 2015)."""

import numpy as np
import torch

from cs_control.irl.rewards.model import RewardModel, Tensors

_WIDTH = 32
_RATES = (0.15, 0.06, 0.06)  # of each layer
_DECAY = 0.3


class Deep(RewardModel):
    method = "deep"

    def __init__(self, features: np.ndarray, visits: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(features, visits, random)
        count = features.shape[1]
        self.first = self.parameter(random.normal(0, count**-0.5, (count, _WIDTH)), _RATES[0])
        self.first_bias = self.parameter(random.uniform(-1, 1, _WIDTH), _RATES[0])
        self.second = self.parameter(random.normal(0, (2 / _WIDTH) ** 0.5, (_WIDTH, _WIDTH)), _RATES[1])
        self.second_bias = self.parameter(np.zeros(_WIDTH), _RATES[1])
        self.weights = self.parameter(np.zeros(_WIDTH), _RATES[2])

    def arrays(self) -> tuple[Tensors, torch.Tensor]:
        first = self.first * self.gain[:, None]
        arrays = {
            "first": first,
            "first_bias": self.first_bias - self.centre @ first,
            "second": self.second,
            "second_bias": self.second_bias,
            "weights": self.weights,
            "bias": self.bias,
        }
        return arrays, _DECAY * torch.cat([self.first.ravel(), self.second.ravel(), self.weights]).square().sum()
