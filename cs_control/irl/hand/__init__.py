"""A hand's `PathCost`, learned by maximum-entropy IRL in the space of an arm's joints."""
