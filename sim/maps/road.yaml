image: road.png
resolution: 0.1
origin: [0.0, -2.2, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
