"""MaxEnt forecasts on graphs whose layers are steps in time: cars, and people reacting to a plan."""
