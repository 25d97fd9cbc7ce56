"""Elementary functions and random numbers for vectors, accurate to float32."""

from math import log as scalar_log
from math import pi

from .compiling import inlined
from .vector import Vector, bits_of, count_from, from_bits, maximum, sqrt, to_float

LOG_2 = scalar_log(2)
ROUNDER = 1.5 * 2**23  # a float32 this large has no fraction, so adding it rounds
ROOT_HALF_BITS = 0x3F3504F3


@inlined
def exp(x: Vector) -> Vector:
    """exp(x) for x < 88, as 2ⁿ times a short series. It stops at exp(−60): denormals are slow."""
    x = maximum(x, -60.0)
    rounded = x * (1 / LOG_2) + ROUNDER
    r = x - (rounded - ROUNDER) * LOG_2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * from_bits((bits_of(rounded) + 127) << 23)


@inlined
def log(x: Vector) -> Vector:
    """log(x) for x > 0, from x = 2ⁿ m with m near 1, and log m = 2 artanh((m − 1) / (m + 1))."""
    exponent = ((bits_of(x) + (0x3F800000 - ROOT_HALF_BITS)) >> 23) - 127
    m = from_bits(bits_of(x) - (exponent << 23))
    z = (m - 1) / (m + 1)
    s = z * z
    return to_float(exponent) * LOG_2 + z * (2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7))))


@inlined
def uniform(key: int, at: int) -> Vector:
    """Numbers at, at + 1, … of the stream that `key` names, uniform strictly between 0 and 1."""
    x = count_from(at + key) * 0x9E3779B9
    x = ((x ^ (x >> 16)) + (key >> 32)) * 0x85EBCA6B
    x = (x ^ (x >> 13)) * 0xC2B2AE35
    return (to_float((x ^ (x >> 16)) >> 9) + 0.5) * 2.0**-23


@inlined
def normal(key: int, at: int) -> Vector:
    """Standard normal numbers by Box and Muller's method: a random radius times a random sine."""
    radius = sqrt(-2 * log(uniform(key, at)))
    t = (uniform(key ^ 0x2545F4914F6CDD1D, at) - 0.5) * pi
    s = t * t
    return radius * t * (1 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362880)))))
