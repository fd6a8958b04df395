"""Arrays for kernels to work in."""

import math

import numpy as np
from numpy.typing import DTypeLike

_CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Starting on a cache line. A vector that straddles two takes twice as long to load or store."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    array = aligned_empty(shape, dtype)
    array[...] = 0
    return array
