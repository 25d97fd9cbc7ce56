"""Lesson 04: learning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from ...transforms import rotations
from ..checking import exercise, expect

FORWARD = "You turned the images further, with R. Turn them back, with its transpose."
OPPOSITE = "R(−θ) is close to Rᵀ, but only the transpose is exact."


def _posterior(V: np.ndarray, W: np.ndarray, b: np.ndarray, turns: np.ndarray) -> np.ndarray:
    drives = b[:, None] + np.einsum("ni,kil,jl->njk", V, turns, W)
    off = np.full((len(V), len(W), 1), np.log(len(turns)))
    return softmax(np.concatenate([drives, off], axis=2), axis=2)[..., :-1]


def _opposite(turns: np.ndarray) -> np.ndarray:
    return turns[-np.arange(len(turns))]


@exercise("4.1")
def turn_back_and_average(upright_mean: Callable[..., Any]) -> None:
    V, turns = np.random.default_rng(0).random((4, 25)), rotations(5, 8)
    r = np.array([1, 6, 3, 1])

    def mean(back: np.ndarray) -> np.ndarray:
        return np.einsum("nil,nl->i", back[r], V) / len(V)

    slips = {
        FORWARD: mean(turns),
        OPPOSITE: mean(_opposite(turns)),
        "That is the sum. Divide by the number of images.": len(V) * mean(turns.mT),
    }
    hint = "Not yet. Image n is turned back by the transpose of turns[r[n]]."
    expect(upright_mean(V, r, turns), mean(turns.mT), slips, otherwise=hint)


@exercise("4.2")
def gradient_on_paper(answer: Any) -> None:
    v, p = np.array([[1, 1], [0, 0]]), np.array([0.1, 0.6, 0, 0.1])
    back, forward = (np.array([np.rot90(v, sign * k) for k in range(4)]) for sign in (-1, 1))
    want = np.tensordot(p, back, 1)
    slips = {
        "You turned the image counter-clockwise. Back is clockwise.": np.tensordot(p, forward, 1),
        "The unit may be off, so do not rescale the posterior to sum to one.": want / p.sum(),
        "That is ∂F/∂w. The question asks for its negative.": -want,
        "You did not turn the image at all.": p.sum() * v,
    }
    hint = "Not yet. Draw the image turned back by 0°, 90°, 180° and 270°, and weigh each."
    expect(answer, want, slips, otherwise=hint, tolerance=0.006)


@exercise("4.3")
def gradient_for_a_batch(statistic: Callable[..., Any]) -> None:
    rng, turns = np.random.default_rng(0), rotations(5, 8)
    V, P = rng.random((3, 25)), rng.dirichlet(np.ones(9), (3, 2))[..., :8]

    def mean(back: np.ndarray, weights: np.ndarray = P) -> np.ndarray:
        return np.einsum("njk,kil,nl->ji", weights, back, V) / len(V)

    slips = {
        FORWARD: mean(turns),
        OPPOSITE: mean(_opposite(turns)),
        "Take the mean over the images, not the sum.": len(V) * mean(turns.mT),
        "Sum over the rotations; only the images are averaged.": mean(turns.mT) / len(turns),
        "You never turned the images back.": P.sum(axis=2).T @ V / len(V),
    }
    hint = "Not yet. Row j is the mean over n of Σₖ P[n, j, k] · turns[k].T @ V[n]."
    expect(statistic(V, P, turns), mean(turns.mT), slips, otherwise=hint)


@exercise("4.4")
def momentum_update(update: Callable[..., Any]) -> None:
    w, velocity, gradient = np.random.default_rng(0).normal(size=(3, 5))
    rate, momentum, decay = 0.1, 0.8, 0.3

    def stepped(push: np.ndarray) -> list[np.ndarray]:
        return [w + momentum * velocity + push, momentum * velocity + push]

    want = stepped(rate * (gradient - decay * w))
    slips = {
        "That descends. We climb the log-likelihood.": stepped(-rate * (gradient + decay * w)),
        "Your decay makes the weights grow.": stepped(rate * (gradient + decay * w)),
        "The learning rate multiplies the decay too.": stepped(rate * gradient - decay * w),
        "Move w by the new velocity, not the old.": [w + velocity, want[1]],
        "Return w first, and then the velocity.": want[::-1],
    }
    got = update(w, velocity, gradient, rate, momentum, decay)
    expect(got, want, slips, otherwise="Not yet. Follow equation 5 from left to right.")


@exercise("4.5")
def sparsity_gradient(gradient: Callable[..., Any]) -> None:
    rng, turns, target = np.random.default_rng(0), rotations(5, 8), 0.1
    V, w, b = rng.random((6, 25)), 0.5 * rng.normal(size=25), np.array([-0.5])

    def activity(filters: np.ndarray) -> np.ndarray:
        return _posterior(V, filters, b, turns).sum(axis=2).mean(axis=0)

    P, q, nudges = _posterior(V, w[None], b, turns)[:, 0], activity(w[None]), 1e-5 * np.eye(25)
    slope = (activity(w + nudges) - activity(w - nudges)) / 2e-5
    factor = (q - target) / (q * (1 - q))
    slips = {
        "The sign is wrong: this is the gradient of the penalty itself.": -factor * slope,
        "That is ∂q/∂w. Multiply it by ∂C/∂q.": slope,
        "∂C/∂q has q(1 − q) below the line.": (q - target) * slope,
        "You left out the slope of the sigmoid: each image needs a factor 1 − p(on).": (
            factor * np.einsum("nk,kil,ni->l", P, turns, V) / len(V)
        ),
    }
    hint = "Not yet. Find ∂p(on)/∂aₖ from the posterior first, and test it by a finite difference."
    expect(gradient(V, P, turns, target), factor * slope, slips, otherwise=hint)
