import numpy as np
from scipy.special import expit, softmax


def view(shift=1, turn=1):
    def answer(kernel, k, turns):
        K = len(kernel)
        slices = [turns[turn * k] @ kernel[(m - shift * k) % K].ravel() for m in range(K)]
        return np.reshape(slices, kernel.shape)

    return answer


def mean(shift=1, turn=1):
    def answer(found, rotations):
        total = 0
        for patch, k in zip(found, rotations, strict=True):
            total += np.rot90(patch, -turn * k, (1, 2))[(np.arange(4) + shift * k) % 4]
        return total / len(found)

    return answer


RIGHT = {
    "7.1": [0, 1, 0],
    "7.2": view(),
    "7.3": lambda f, c: softmax(np.concatenate([c + f, 0 * f]), axis=0)[: len(f)],
    "7.4": mean(),
    "7.5": lambda places, n, clutter, K: places * clutter * (clutter / K) ** (n - 1),
}
WRONG = {
    "7.1": [((3, 1, 0), "turn too"), ((2, 3, 4), "clockwise"), ((4, 1, 0), "modulo")],
    "7.2": [
        (view(shift=0), "must also shift"),
        (view(shift=-1), "wrong way"),
        (view(turn=0), "must also turn"),
        (view(turn=-1), "clockwise"),
    ],
    "7.3": [
        (lambda f, c: np.exp(c + f) / (1 + np.exp(c + f).sum(0)), "weighs K"),
        (lambda f, c: expit(c + f), "compete"),
        (lambda f, c: softmax(c + f, axis=0), "also be off"),
    ],
    "7.4": [(mean(-1, -1), "Turn it back"), (mean(shift=0), "Shift the orientations")],
    "7.5": [
        (lambda places, n, clutter, K: places * (clutter / K) ** n, "K views"),
        (lambda places, n, clutter, K: places * K * clutter**n, "right orientation"),
    ],
}
