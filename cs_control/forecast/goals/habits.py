"""The goals that have been discovered, and who tends to go to which."""

import zlib

import numpy as np

from cs_control.forecast.goals.trails import Episode

MOST_GOALS, REMEMBERED = 48, 4096
_MERGE = 1.0  # m
_SAME_START = 0.7  # m
_BACK_OFF = 20.0  # episodes that a broader estimate is worth
_LEAST_UNKNOWN = 0.03


class Habits:
    """The latest episodes, oldest first. A goal is the mean of the ends that were merged into it."""

    def __init__(self) -> None:
        self.starts, self.ends = np.zeros((0, 2)), np.zeros((0, 2))
        self.goals, self.labels, self.exits = np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool)

    @property
    def places(self) -> np.ndarray:
        return np.column_stack([self._means(axis) for axis in self.ends.T])

    @property
    def mostly_exits(self) -> np.ndarray:
        return self._means(self.exits) > 0.5

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.goals, values) / np.bincount(self.goals)

    def add(self, episode: Episode) -> None:
        gaps = np.linalg.norm(self.places - episode.points[-1], axis=1)
        goal = gaps.argmin() if (gaps < _MERGE).any() else len(gaps)
        row = {"starts": episode.points[0], "ends": episode.points[-1], "goals": goal}
        for name, value in (row | {"labels": _number(episode.label), "exits": episode.exits}).items():
            setattr(self, name, np.concatenate([getattr(self, name), [value]]))
        kept = np.arange(len(self.goals)) >= len(self.goals) - REMEMBERED
        if goal == MOST_GOALS:  # Goals are numbered by age, so of the least visited this drops the oldest.
            kept &= self.goals != np.bincount(self.goals).argmin()
        self.keep(kept)

    def keep(self, wanted: np.ndarray) -> None:
        vars(self).update({name: column[wanted] for name, column in vars(self).items()})
        self.goals = np.unique(self.goals, return_inverse=True)[1]

    def prior(self, start: np.ndarray, label: str) -> np.ndarray:
        """Over the goals and, last, an unknown one: counts among like episodes, backed off to less alike ones."""
        counts = np.bincount(self.goals)
        # Good and Turing: the chance of something new is the share that has been seen only once.
        unknown = max((np.sum(counts == 1) + 1) / (2 + counts.sum()), _LEAST_UNKNOWN)
        prior = np.append((1 - unknown) * counts / counts.sum(), unknown)
        east, north = (self.starts - start).T
        nearby = np.exp(-np.minimum((east**2 + north**2) / (2 * _SAME_START**2), 50))
        alike = self.labels == _number(label)
        for weights in [nearby] if alike.all() else [alike, nearby * np.where(alike, 1, 0.05)]:
            seen = np.bincount(self.goals, weights, len(prior))
            prior = (seen + _BACK_OFF * prior) / (seen.sum() + _BACK_OFF)
        prior[-1] = max(prior[-1], _LEAST_UNKNOWN)
        return prior / prior.sum()


def _number(label: str) -> int:
    return zlib.crc32(label.encode(errors="replace"))
