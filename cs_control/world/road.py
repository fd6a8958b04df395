"""The built-in road: straight along the map's x axis, with all lanes going the same way."""

LENGTH = 60.0
LANE_WIDTH = 1.2
LANES = (-LANE_WIDTH, 0.0, LANE_WIDTH)  # the y of each one's middle
START, GOAL = (2.0, 0.0, 0.0), (LENGTH - 3, 0.0)
CAR_LENGTH, CAR_WIDTH = 0.58, 0.31
