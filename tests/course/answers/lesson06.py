import numpy as np


def turn_map(maps, quarters, steps=None):
    steps = quarters * len(maps) // 4 if steps is None else steps
    return np.array([np.rot90(maps[(k - steps) % len(maps)], quarters) for k in range(len(maps))])


def rms(values):
    return np.sqrt(np.mean(values**2))


def steer(even, odd, radians):
    return ((even + 1j * odd) * np.exp(-1j * radians)).real


def matrix(basis, orders, radians):
    return basis @ np.diag(np.exp(-1j * orders * radians)) @ np.linalg.pinv(basis)


RIGHT = {
    "6.1": turn_map,
    "6.2": lambda a, b: rms(a - b) / np.sqrt(2 * b.var(axis=0, ddof=1).mean()),
    "6.3": 5**0.5 / 4,
    "6.4": lambda even, odd, m, degrees: steer(even, odd, m * np.radians(degrees)),
    "6.5": lambda basis, orders, degrees: matrix(basis, orders, np.radians(degrees)).real,
}
WRONG = {
    "6.1": [
        (lambda maps, q: turn_map(maps, q, 0), "shift k too"),
        (lambda maps, q: np.roll(maps, q * len(maps) // 4, 0), "must also turn"),
        (lambda maps, q: turn_map(maps, q, -q * len(maps) // 4), "wrong way"),
        (lambda maps, q: turn_map(maps, q, q), "K/4"),
        (lambda maps, q: turn_map(maps, -q, q * len(maps) // 4), "clockwise"),
    ],
    "6.2": [
        (lambda a, b: rms(a - b), "distance alone"),
        (lambda a, b: rms(a - b) / rms(b - b.mean(axis=0)), "twice the variance"),
        (lambda a, b: rms(a - b) ** 2 / (2 * b.var(axis=0).mean()), "Take the root"),
        (lambda a, b: rms(a - b) / np.sqrt(2 * b.var()), "axis 0"),
        (lambda a, b: rms(a - b) / rms(b), "Adding a constant"),
    ],
    "6.3": [(0.31, "the variance"), (1, "squares"), (0.5, "equal weights")],
    "6.4": [
        (lambda even, odd, m, d: steer(even, odd, -m * np.radians(d)), "clockwise"),
        (lambda even, odd, m, d: steer(even, odd, np.radians(d)), "multiply the angle"),
        (lambda even, odd, m, d: steer(even, odd, m * d), "radians"),
    ],
    "6.5": [
        (lambda basis, m, d: matrix(basis, m, -np.radians(d)).real, "clockwise"),
        (lambda basis, m, d: matrix(basis, m, d).real, "radians"),
        (lambda basis, m, d: matrix(basis, m, np.radians(d)), "complex"),
        (lambda basis, m, d: (basis * np.exp(-1j * m * np.radians(d)) @ basis.T).real, "conjugate"),
    ],
}
