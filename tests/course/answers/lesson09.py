import numpy as np
from scipy.special import expit


def by_angle(start, end, m, S):
    return np.abs(np.angle(np.exp(2j * np.pi * (end - start - m) / S))) * S / (2 * np.pi)


def drives(X, s, W, b):
    return (np.tensordot(X, W, (1, 2)) + b)[np.arange(len(X)), :, s]


def share(G, turns):
    return sum(np.roll(G, m, axis=0) @ turn.T for m, turn in enumerate(turns))


def closeness(votes, near=2):
    rolled = np.array([np.roll(row, -row.argmax()) for row in votes])
    return rolled[:, near + 1 : votes.shape[1] - near].max(axis=1) / rolled[:, 0]


RIGHT = {
    "9.1": 135 // 20,
    "9.2": by_angle,
    "9.3": lambda *given: 1 / (1 + np.exp(-drives(*given))),
    "9.4": share,
    "9.5": closeness,
}
WRONG = {
    "9.1": [(225 // 20, "must point up"), (315 // 20, "dark side"), (7, "Round down")],
    "9.2": [
        (lambda start, end, m, S: (end - start - m) % S, "shorter way"),
        (lambda start, end, m, S: abs(end - start - m), "on a circle"),
        (lambda start, end, m, S: abs(end - (start + m) % S), "on a circle"),
        (lambda start, end, m, S: by_angle(start, end, -m, S), "should add m"),
    ],
    "9.3": [
        (drives, "That is the drive"),
        (lambda X, s, W, b: expit(drives(X, s, W, 0)), "bias is missing"),
        (lambda X, s, W, b: expit(drives(X, s, W, b[:, :1])), "depends on the orientation"),
        (lambda *given: expit(drives(*given)).T, "one row for each image"),
    ],
    "9.4": [
        (lambda G, turns: share(G, turns[-np.arange(len(G))]), "wrong way"),
        (lambda G, turns: turns @ G.sum(axis=0), "both ends"),
        (lambda G, turns: share(G, turns) / len(G), "not a mean"),
        (lambda G, turns: share(G, [0 * turns[0], *turns[1:]]), "its own gradient"),
    ],
    "9.5": [
        (lambda votes: closeness(votes, near=0), "second fullest"),
        (lambda votes: closeness(votes, near=1), "exactly two away"),
        (lambda votes: 1 / closeness(votes), "upside down"),
    ],
}
