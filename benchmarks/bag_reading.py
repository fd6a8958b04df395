"""Reading trips from bags.

First the public Nav2 recording: how far each `/amcl_pose` is from the trip at the same stamp. Then CPU time, on one
thread, for a scripted hour in MCAP with odometry and two links on `/tf` at 50 Hz and localisation at 10 Hz.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import data_file

# isort: split
from bagging import odometry, tf, write

from cs_control.storage.tracks import read_tracks, read_trips
from cs_control.world.polyline import interpolate


def hour():
    for k in range(180_000):
        stamp = 1 + k / 50
        place = 10 * np.cos(stamp / 20), 10 * np.sin(stamp / 20)
        yield stamp, "/odom", odometry(stamp, "odom", place)
        yield stamp, "/tf", tf(stamp, ("odom", "base_link", place), ("base_link", "wheel", (0, 0.2, stamp)))
        if k % 5 == 0:
            yield stamp, "/tf", tf(stamp, ("map", "odom", (stamp / 1000, 0)))


file = data_file("bags/nav2_turtlebot.mcap")
(amcl,), found = read_tracks(file, "/amcl_pose"), read_trips(file)
(trip,) = found.tracks
errors = np.linalg.norm(interpolate(amcl.times, trip.times, trip.points) - amcl.points, axis=1)
print(f"{found.note}\nfrom {len(errors)} AMCL poses: median {np.median(errors):.3f} m, worst {errors.max():.3f} m")

with tempfile.TemporaryDirectory() as folder:
    bag = write(Path(folder, "hour"), hour())
    for topic in (None, "/odom"):
        started = time.process_time()
        print(f"{read_trips(bag, topic).note.split(', ', 1)[1]}: {time.process_time() - started:.1f} s")
