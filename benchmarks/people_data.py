"""The public recordings of people, as tracks in seconds and metres."""

import csv
from functools import cache

import numpy as np
from common import data_file
from PIL import Image

from cs_control.forecast.neural.examples import Recording
from cs_control.storage.maps import read_map
from cs_control.storage.tracks import read_tracks
from cs_control.world.distance import DistanceField
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.tracks import Track

VALIDATION_FRAME = {
    "biwi_eth": 10240,
    "biwi_hotel": 14400,
    "crowds_zara01": 7110,
    "crowds_zara02": 8420,
    "crowds_zara03": 6030,
    "students001": 3550,
    "students003": 4320,
    "uni_examples": 5940,
}
FOLDS = {
    "eth": ["biwi_eth"],
    "hotel": ["biwi_hotel"],
    "univ": ["students001", "students003"],
    "zara1": ["crowds_zara01"],
    "zara2": ["crowds_zara02"],
}
DUT_CLIPS = range(1, 18)
_SDD_BLOCKED = (3, 4)  # structures and terrain


def tracks(name, true_speed=True):
    """An ETH or UCY scene. The usual benchmark has `biwi_eth` 1.67 times too fast, which `true_speed=False` gives."""
    if name == "biwi_eth" and true_speed:
        return _tracks(np.loadtxt(data_file("eth_ucy/eth_original/obsmat.txt"), usecols=(0, 1, 2, 4)), 15)
    return _tracks(np.loadtxt(data_file(f"eth_ucy/raw/{name}.txt")), 25)


@cache
def field(name):
    return None if name == "uni_examples" else DistanceField(read_map(data_file(f"eth_ucy/ros_maps/{name}.yaml")))


def split(name, true_speed):
    """A scene's usual training and validation parts."""
    rate = 15 if name == "biwi_eth" and true_speed else 25
    cut, whole = (VALIDATION_FRAME[name] - 0.5) / rate, tracks(name, true_speed)
    return [
        Recording([Track(t.id, t.times[side(t.times, cut)], t.points[side(t.times, cut)]) for t in whole], field(name))
        for side in (np.less, np.greater)
    ]


def dut(clip, kind="ped"):
    """The people in clip 1 to 17, or with `kind="veh"` its cars."""
    path = data_file(f"dut/intersection_{int(clip):02}_traj_{kind}_filtered.csv")
    return _tracks(np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 0, 3, 4)), 23.98)


def edinburgh():
    return read_tracks(data_file("edinburgh/forum_01jul.csv"))


def sdd(part):
    """Each video of the `train` or `test` part, as a recording and its metres per pixel."""
    with data_file("sdd/H_SDD.txt").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["Version"] == "A"]
    ratios = {row["File"].removesuffix(".jpg"): float(row["Ratio"]) for row in rows}
    videos = []
    for path in sorted(data_file(f"sdd/{part}").glob("*.txt")):
        classes = np.array(Image.open(data_file(f"sdd/masks/{part}/{path.stem}_mask.png")))[2::4, 2::4]
        occupancy = OccupancyMap(100 * np.isin(classes, _SDD_BLOCKED).astype(np.int8), 4 * ratios[path.stem])
        videos.append((Recording(_tracks(np.loadtxt(path), 30), DistanceField(occupancy)), ratios[path.stem]))
    return videos


def _tracks(rows, frame_rate):
    """From rows of frame, id, x and y."""
    rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
    pieces = np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1)
    return [Track(str(int(piece[0, 1])), piece[:, 0] / frame_rate, piece[:, 2:]) for piece in pieces]
