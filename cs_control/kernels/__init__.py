"""CasADi expressions as native SIMD code, and the cache that keeps them."""
