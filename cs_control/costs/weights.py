"""The weight of each navigation cost term."""

from pydantic import Field

from cs_control.settings import Settings


class NavigationWeights(Settings):
    route_weight: float = Field(1.2, ge=0)
    """Cost of straying sideways from the route."""
    progress_weight: float = Field(1.5, ge=0)
    """Cost of falling behind, or running ahead of, the route's schedule."""
    heading_weight: float = Field(2.0, ge=0)
    """Cost of pointing away from the route."""
    speed_weight: float = Field(0.3, ge=0)
    """Cost of differing from the route's speed."""
    effort_weight: float = Field(0.15, ge=0)
    """Cost of changing speed and turn, as shares of their limits."""
    obstacles_weight: float = Field(300.0, ge=0)
    """Cost of coming near obstacles, on the map or in the scan."""
    people_weight: float = Field(300.0, ge=0)
    """Cost of coming near where someone is forecast to be at that time."""
    learned_weight: float = Field(0.3, ge=0)
    """Cost of ground that demonstrations avoid. The route follows the lessons whatever this is."""


class ArmWeights(Settings):
    route_weight: float = Field(400.0, ge=0)
    """Cost of straying from the route."""
    speed_weight: float = Field(4.0, ge=0)
    """Cost of differing from the route's speed."""
    effort_weight: float = Field(0.3, ge=0)
    """Cost of accelerating, as shares of the limits."""
    obstacles_weight: float = Field(2e4, ge=0)
    """Cost of coming near obstacles, the floor or the arm itself."""
    torque_weight: float = Field(2e3, ge=0)
    """Cost of needing over nine tenths of a joint's torque."""
    learned_weight: float = Field(0.3, ge=0)
    """Cost of places that demonstrations avoid. The route follows the lessons whatever this is."""
