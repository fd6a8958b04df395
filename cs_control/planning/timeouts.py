"""How long each input counts as fresh, in seconds on a steady clock."""

STATE_TIMEOUT = 0.25  # With the watchdog's period, a stop is sent within 0.3 s.
TELEOP_TIMEOUT = 0.5
FORECAST_TIMEOUT = 1.0
