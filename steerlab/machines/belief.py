"""What a deep belief net believes about missing pixels, from all its layers at once.

The top layer is an RBM, and each layer below only generates the one under it: p(v, h¹, …, hᴸ) =
p(v | h¹) ⋯ p(hᴸ⁻¹, hᴸ). So a unit in between takes its *prior* from above, and from below only
the *evidence* that its neighbours have not explained already.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._kernels.units import OFF
from . import blocks
from .convolutional import ConvMachine
from .stack import Stack, one_hot, posterior_of, probabilities_of
from .visible import Binary, Gaussian, Visible

DAMPING = 0.5  # neighbours that all move at once would overshoot


class Belief:
    """Inference given the pixels of `v` that are not `missing`.

    Below a second layer, Gaussian pixels scatter about their mean by `noise` times σ.
    """

    def __init__(self, stack: Stack, v: np.ndarray, missing: np.ndarray, noise: float = 1) -> None:
        self.stack, self.v, self.missing = stack, v, missing
        self.shapes, self.top = stack.shapes(v.shape), len(stack.machines) - 1
        first, *upper = stack.machines
        if upper and isinstance(first.visible, Gaussian):
            pixels = Gaussian(first.visible.bias, noise * first.visible.sigma)
            first = ConvMachine(first.components / noise, first.hidden_bias, pixels, first.sharing)
        self.machines = [first, *upper]

    def mean_field(self) -> Iterator[np.ndarray]:
        """Update every unit's probabilities from the others'. Yields each round's mean image."""
        machines, image = self.machines, self.v
        p: list[np.ndarray] = []
        for machine, pool in zip(self.stack.machines, self.stack.pool_sizes, strict=True):
            p.append(posterior_of(machine, blocks.pool(p[-1], pool) if p else image))
        means = [_mean(machine, each) for machine, each in zip(machines[:-1], p, strict=False)]
        known = [~self.missing] + [np.array(True)] * self.top
        trust = list(map(_trust, machines, means, known))
        while True:
            for i in reversed(range(self.top)):
                below = blocks.pool(p[i - 1], self.stack.pool_sizes[i]) if i else self.v
                evidence = _response(machines[i], (below - means[i]) * known[i])
                evidence += trust[i] * _own_share(machines[i], p[i])
                prior = self._prior(i, machines[i + 1].mean_field(p[i + 1]))
                p[i] += DAMPING * (probabilities_of(prior + evidence) - p[i])
                means[i] = _mean(machines[i], p[i])
            image = means[0] if self.top else _mean(machines[0], p[0])
            yield image
            if self.top:
                p[-1] = posterior_of(machines[-1], blocks.pool(p[-2], self.stack.pool_sizes[-1]))
            else:
                target = posterior_of(machines[0], np.where(self.missing, image, self.v))
                p[0] += DAMPING * (target - p[0])

    def gibbs(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Sample every layer and the missing pixels in turn. Yields each sweep's mean image.

        Without pooling, the sampler is exact.
        """
        machines, v = self.machines, self.v
        states: list[np.ndarray] = []

        def below(i: int) -> np.ndarray:
            if not i:
                return v
            return blocks.pool(
                one_hot(states[i - 1], machines[i].off_weight), self.stack.pool_sizes[i]
            )

        for i, machine in enumerate(self.stack.machines):
            states.append(machine.infer(below(i), rng).outcome)
        while True:
            states[-1] = machines[-1].infer(below(self.top), rng).outcome
            for i in reversed(range(self.top)):
                prior = self._prior(i, machines[i + 1].field(states[i + 1]))
                _resample(machines[i], states[i], prior + _response(machines[i], below(i)), rng)
            field = machines[0].field(states[0])
            v = np.where(self.missing, machines[0].visible.sample(field, rng), v)
            yield machines[0].visible.mean(field)

    def _prior(self, i: int, field: np.ndarray) -> np.ndarray:
        """The drive on layer `i` of the `field` from above. A block's units share its odds."""
        pool, bias = self.stack.pool_sizes[i + 1], self.machines[i + 1].visible.bias
        return blocks.spread(field, pool, self.shapes[i]) + (bias - np.float32(np.log(pool**2)))


def _mean(machine: ConvMachine, p: np.ndarray) -> np.ndarray:
    return machine.visible.mean(machine.mean_field(p))


def _response(machine: ConvMachine, v: np.ndarray) -> np.ndarray:
    return machine.drive(v) - machine.hidden_bias[:, None, None, None]


def _own_share(machine: ConvMachine, p: np.ndarray) -> np.ndarray:
    """Gives back what a unit itself explains, and charges each view half its squared norm."""
    views = machine.views.T  # (planes, K, pixels)
    overlaps = np.einsum("jki,jmi->jkm", views, views)
    cost = np.einsum("jkk->jk", overlaps)[:, :, None] / 2
    return (overlaps @ p.reshape(*p.shape[:3], -1) - cost).reshape(p.shape)


def _trust(machine: ConvMachine, mean: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The share of each view that lies on known units, times the slope of those units' means."""
    slope = np.ones_like(mean) if isinstance(machine.visible, Gaussian) else mean * (1 - mean)
    squares = machine.components**2
    squares /= squares.sum(axis=tuple(range(1, squares.ndim)), keepdims=True) + 1e-30
    zeros = np.zeros_like(machine.hidden_bias)
    return ConvMachine(squares, zeros, Binary(zeros), machine.sharing).drive(slope * known)


def _resample(
    machine: ConvMachine, state: np.ndarray, drive: np.ndarray, rng: np.random.Generator
) -> None:
    """Redraw `state` in place. Units whose fields do not overlap are independent, so go together.

    `drive` is the log odds of each state, but for how it changes the normaliser of p(v | h).
    """
    size, k, shape = machine.size, machine.off_weight, machine.components.shape[1:]
    views = machine.views.T.reshape(-1, k, *shape)
    options = np.concatenate([views, np.zeros_like(views[:, :1])], axis=1)  # off comes last
    luck = np.concatenate([drive, np.full_like(drive[:, :, :1], np.log(k))], axis=2)
    luck = np.moveaxis(luck - np.log(rng.standard_exponential(luck.shape)), 2, -1)  # Gumbel's trick
    fields = sliding_window_view(machine.field(state), (size, size), (-2, -1), writeable=True)
    fields = np.moveaxis(fields, (-4, -3), (1, 2))
    offsets = (range(min(size, length)) for length in state.shape[2:])
    for plane, row, col in product(range(len(views)), *offsets):
        units = np.s_[:, row::size, col::size]
        old = state[:, plane][units]
        rest = fields[units] - options[plane, np.where(old == OFF, k, old).astype(int)]
        cost = _log_partitions(machine.visible, rest.reshape(-1, *shape), options[plane])
        new = (luck[:, plane][units] - cost.reshape(*old.shape, -1)).argmax(axis=-1)
        old[...], fields[units] = np.where(new == k, OFF, new), rest + options[plane, new]


def _log_partitions(visible: Visible, fields: np.ndarray, options: np.ndarray) -> np.ndarray:
    """(fields, options): the log partition of each sum of the two, up to a constant by field."""
    if isinstance(visible, Gaussian):  # a square, which multiplies out into one matrix product
        means = visible.mean(fields).reshape(len(fields), -1) / visible.sigma
        options = options.reshape(len(options), -1)
        return means @ options.T + np.sum(options**2, axis=1) / 2
    return np.stack([visible.log_partition(fields + option) for option in options], axis=1)
