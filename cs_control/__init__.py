"""Learn a cost from demonstrations, forecast the people nearby, and plan in real time."""
