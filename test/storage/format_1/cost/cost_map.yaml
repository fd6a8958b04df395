image: cost_map.pgm
mode: raw
resolution: 0.2
origin: [5000000.0, -2.0, 0.5]
negate: 0
occupied_thresh: 1.0
free_thresh: 0.0
