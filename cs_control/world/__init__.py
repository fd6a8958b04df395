"""Maps, poses, tracks and forecasts as plain data."""
