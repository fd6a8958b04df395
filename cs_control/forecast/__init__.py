"""Where other people and vehicles will go."""
