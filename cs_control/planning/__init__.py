"""Route search, trajectory optimisers, and the pilot that makes them safe."""
