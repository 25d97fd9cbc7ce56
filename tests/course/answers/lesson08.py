import numpy as np


def pool(block):
    units = block.reshape(len(block), -1)
    return -np.expm1(np.log1p(-units.sum(0)).sum()) * units.mean(1) / units.mean(1).sum()


def evidence(e, d, known, tau):
    return (e**2 - (e - d) ** 2) @ known / (2 * tau**2)


def fill(blank=True, hold=True):
    def answer(image, missing, reconstruct, n_rounds):
        if blank:
            image[missing] = 0
        changed = missing if hold else ...
        for _ in range(n_rounds):
            image[changed] = reconstruct(image)[changed]
        return image

    return answer


RIGHT = {
    "8.1": 32,
    "8.2": pool,
    "8.3": evidence,
    "8.4": fill(),
    "8.5": lambda a, b: np.mean(a - b) * np.sqrt((len(a) - 1) / np.var(a - b)),
}
WRONG = {
    "8.1": [(22, "second-layer"), (17, "two units"), ((6 + 7) * 2 + 9, "u + n − 1")],
    "8.2": [
        (lambda b: b.sum((1, 2)), "pass 1"),
        (lambda b: b.mean((1, 2)), "the mean"),
        (lambda b: b.sum((1, 2)) / b.sum(), "the shares"),
    ],
    "8.3": [
        (lambda e, d, known, tau: evidence(e, d, known | True, tau), "missing pixels"),
        (lambda e, d, known, tau: d @ (e * known) / tau**2, "Subtract half"),
    ],
    "8.4": [(fill(blank=False), "leaked"), (fill(hold=False), "known pixels back")],
    "8.5": [
        (lambda a, b: np.mean(a - b) / np.sqrt((a.var() + b.var()) / 11), "differences first"),
        (lambda a, b: np.mean(a - b) / np.std(a - b, ddof=1), "over √N"),
    ],
}
