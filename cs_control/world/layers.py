"""Pictures laid over a map, such as terrain classes, a speed mask or an aerial photograph."""

from dataclasses import dataclass

import numpy as np

from cs_control.world.pose import Pose
from cs_control.world.regrid import Grid, regrid

MOST_CLASSES = 16
ABSENT = -1
_COLOUR_STEP = 0.25  # of a feature's range of 2; any finer, and a photograph has as many kinds of cell as cells


@dataclass(frozen=True, eq=False)
class Layer:
    colours: np.ndarray  # (rows, columns) of 0xRRGGBB, or -1 where it is transparent; row 0 is lowest
    resolution: float
    origin: Pose

    def classes(self) -> np.ndarray:
        """Its colours if they are few enough to stand for classes; else none."""
        colours = np.unique(self.colours[self.colours != ABSENT])
        return colours if len(colours) <= MOST_CLASSES else colours[:0]

    def features(self, grid: Grid, classes: np.ndarray) -> list[np.ndarray]:
        """Brightness, and either membership of each class or two hues. All are 0 where the layer says nothing."""
        colours = regrid(self.colours, self.resolution, self.origin, grid, ABSENT)
        red, green, blue = ((colours >> shift & 255) / np.float32(255) for shift in (16, 8, 0))
        brightness = 2 * (red + green + blue) / 3 - 1
        if len(classes):
            planes = [brightness, *(colours == colour for colour in classes)]
        else:
            hues = 2 * (red - green), red + green - 2 * blue
            planes = [np.rint(np.clip(plane, -1, 1) / _COLOUR_STEP) * _COLOUR_STEP for plane in (brightness, *hues)]
        return [np.where(colours == ABSENT, 0, plane).astype(np.float32) for plane in planes]


def feature_count(classes: np.ndarray) -> int:
    return 1 + (len(classes) or 2)
