"""Markov chains on any machine.

The inverse temperature β multiplies the weights and leaves the biases alone. At β = 1 the machine
is itself, and at β = 0 its units are independent.
"""

import numpy as np

from .machines.base import Machine
from .machines.visible import total


def gibbs_step(
    machine: Machine, v: np.ndarray, rng: np.random.Generator, beta: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Sample (h, r) given v, then v given them. Returns the new v and the field behind it."""
    field = machine.field(machine.infer(v if beta == 1 else beta * v, rng).outcome)
    return machine.visible.sample(field if beta == 1 else beta * field, rng), field


def tempering_step(machine: Machine, ladder: np.ndarray, rng: np.random.Generator) -> None:
    """One round of parallel tempering, in place, on chains of shape (temperatures, n, ...).

    Rung 0 has β = 1, and β falls evenly to 0 at the last. A single rung is a plain Gibbs chain.
    """
    betas = np.linspace(1, 0, len(ladder)).tolist()
    coupling = np.zeros(ladder.shape[:2])  # ⟨v, field⟩/σ, the part of −E that β multiplies
    for rung, beta in enumerate(betas):
        ladder[rung], field = gibbs_step(machine, ladder[rung], rng, beta)
        if len(ladder) > 1:
            coupling[rung] = total(machine.scaled(ladder[rung]) * field)
    # From hot to cold, so that a good state can descend the whole ladder in one round.
    for cold in reversed(range(len(ladder) - 1)):
        hot = cold + 1
        log_ratio = (betas[cold] - betas[hot]) * (coupling[hot] - coupling[cold])
        swap = -rng.exponential(size=len(log_ratio)) < log_ratio
        for array in ladder, coupling:
            array[cold, swap], array[hot, swap] = array[hot, swap], array[cold, swap]
