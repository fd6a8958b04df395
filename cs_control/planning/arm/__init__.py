"""Routes, safety and the pilot for arms."""
