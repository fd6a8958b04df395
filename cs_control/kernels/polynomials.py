"""Elementary functions that stay in vector registers: several in float32, and sine and cosine in float64.

LLVM would split them into one C library call a lane, which takes most of a rollout's time.
Each reduces its argument to a short interval and evaluates a Chebyshev fit there.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from cs_control.kernels.ir import Value


def _fit(x: Value, function: Callable[[np.ndarray], np.ndarray], degree: int, low: float, high: float) -> Value:
    fitted = Chebyshev.interpolate(function, degree, domain=[low, high]).convert(kind=Polynomial)
    return _horner(x, fitted.coef.astype(float).tolist())


def _horner(x: Value, coefficients: list[float]) -> Value:
    *lower, top = coefficients
    result = x.block.lift(top)
    for coefficient in reversed(lower):
        result = result * x + coefficient
    return result


def _odd_fit(x: Value, function: Callable[[np.ndarray], np.ndarray], degree: int, reach: float) -> Value:
    """Fit f(x) / x in x², which keeps the relative error small near zero."""
    return x * _fit(x * x, lambda square: function(np.sqrt(square)) / np.sqrt(square), degree, 0, reach**2)


def _subtract_multiple(x: Value, count: Value, constant: float) -> Value:
    """x - count * constant, with the constant split so that the large product is exact."""
    head = round(constant * 256) / 256
    middle = float(np.float32(constant - head))
    return x - count * head - count * middle - count * (constant - head - middle)


def _sine(x: Value, shift: float) -> Value:
    """sin(x + shift * pi)"""
    block = x.block
    half_turns = block.intrinsic("rint", x * (1 / math.pi) + shift)
    reduced = _subtract_multiple(x, half_turns - shift, math.pi)
    if not block.single:
        reduced -= (half_turns - shift) * math.sin(math.pi)  # What a float64 leaves out of pi.
    half = half_turns * 0.5
    even = block.compare("oeq", half, block.intrinsic("floor", half))
    reduced = block.select(even, reduced, -reduced)
    if block.single:
        return _odd_fit(reduced, np.sin, 4, math.pi / 2)
    # Taylor's series, whose coefficients are exact, in two halves that can run side by side.
    square, terms = reduced * reduced, [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 11)]
    fourth = square * square
    return reduced + reduced * square * (_horner(fourth, terms[::2]) + square * _horner(fourth, terms[1::2]))


def sin(x: Value) -> Value:
    return _sine(x, 0.0)


def cos(x: Value) -> Value:
    return _sine(x, 0.5)


def tan(x: Value) -> Value:
    return sin(x) / cos(x)


def exp(x: Value) -> Value:
    block = x.block
    # The limits keep the exponent normal: results below 1e-37 are 0, and above 1e38 infinite.
    low, high = -86.0, 88.0
    octaves = block.intrinsic("rint", x * (1 / math.log(2)))
    octaves = block.intrinsic("minnum", block.intrinsic("maxnum", octaves, -126.0), 127.0)
    mantissa = _fit(_subtract_multiple(x, octaves, math.log(2)), np.exp, 6, -0.35, 0.35)
    bits = block.integer_op("shl", block.integer_op("add", block.to_integer(octaves), 127), 23)
    result = mantissa * block.value(f"bitcast {block.integer} {bits} to {block.real}")
    result = block.select(block.compare("olt", x, low), 0.0, result)
    return block.select(block.compare("ogt", x, high), math.inf, result)


def tanh(x: Value) -> Value:
    block = x.block
    far = block.lift(1.0) - block.lift(2.0) / (exp(x + x) + 1.0)
    near = block.compare("olt", block.intrinsic("fabs", x), 0.5)
    return block.select(near, _odd_fit(x, np.tanh, 4, 0.5), far)


def atan2(y: Value, x: Value) -> Value:
    block = x.block
    rise, run = block.intrinsic("fabs", y), block.intrinsic("fabs", x)
    steep = block.compare("ogt", rise, run)
    smaller, larger = block.select(steep, run, rise), block.select(steep, rise, run)
    ratio = block.select(block.compare("oeq", smaller + larger, 0.0), 0.0, smaller / larger)
    angle = _odd_fit(ratio, np.arctan, 8, 1.0)
    angle = block.select(steep, -angle + math.pi / 2, angle)
    leftward = block.compare("olt", block.intrinsic("copysign", 1.0, x), 0.0)
    return block.intrinsic("copysign", block.select(leftward, -angle + math.pi, angle), y)


def atan(x: Value) -> Value:
    return atan2(x, x.block.lift(1.0))


EXACT_IN_FLOAT64 = ("sin", "cos")
FUNCTIONS: dict[str, Callable[..., Value]] = {f.__name__: f for f in (sin, cos, tan, exp, tanh, atan, atan2)}
