"""The Kalman filter."""

from dataclasses import dataclass

import numpy as np


@dataclass
class KalmanFilter:
    """Noises are covariances. A `mean` with several columns is that many filters with one covariance."""

    mean: np.ndarray
    covariance: np.ndarray

    def predict(self, mean: np.ndarray, transition: np.ndarray, noise: np.ndarray) -> None:
        """`mean` is where the model takes the last one, and `transition` is that step's Jacobian."""
        self.mean, self.covariance = mean, transition @ self.covariance @ transition.T + noise

    def correct(self, measurement: np.ndarray, sensor: np.ndarray, noise: np.ndarray) -> None:
        seen = sensor @ self.covariance
        gain = np.linalg.solve(seen @ sensor.T + noise, seen).T
        self.mean = self.mean + gain @ (measurement - sensor @ self.mean)
        # Joseph's form stays positive under rounding.
        kept = np.eye(len(gain)) - gain @ sensor
        self.covariance = kept @ self.covariance @ kept.T + gain @ noise @ gain.T
