"""A network of 1 x 1 convolutions, that is a perceptron on each row (Wulfmeier, Ondruska and Posner, 2015)."""

import numpy as np
import torch

from cs_control.irl.rewards.model import RewardModel, Tensors
from cs_control.world.feature_cost import layer

_WIDTH = 32
_SAMPLE = 256  # rows that stand for all in a mean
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
        self._sample = self.features[random.choice(len(features), _SAMPLE, p=self.importance)]

    def arrays(self) -> tuple[Tensors, torch.Tensor]:
        # Each layer's inputs are centred. Otherwise a long stride shifts a unit on all rows at once, and it dies.
        arrays = {"first": self.first * self.gain[:, None], "second": self.second, "weights": self.weights}
        inputs = self._sample
        for name, bias in (("first", self.first_bias), ("second", self.second_bias)):
            arrays[f"{name}_bias"] = bias - inputs.mean(0) @ arrays[name]
            inputs = layer(inputs, arrays, name)
        arrays["bias"] = self.bias - inputs.mean(0) @ self.weights
        return arrays, _DECAY * torch.cat([self.first.ravel(), self.second.ravel(), self.weights]).square().sum()
